import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { conversationPath } from "../../../shared/sync/push.ts";
import { NEW_CONVERSATION } from "../../relay/drafts.ts";
import { newId } from "../../relay/id.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { useLocation } from "../../ui/location.ts";
import { On } from "../../ui/on-machine.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { comparePath } from "../compare/compare-path.ts";
import { useHeadStart } from "../conversation/head-start.ts";
import { AgentRemedy } from "./agent-sheet.tsx";
import { ModeChips, PlaceChips } from "./chips.tsx";
import { type Choices, clearPicks, useChoices } from "./choices.ts";
import { newRelay } from "./machine.tsx";
import { MessageBox } from "./message-box.tsx";
import { NewProject, type ProjectKind } from "./new-project.tsx";
import { WaitingShares } from "./share.tsx";
import { onceReachable, start, startSeveral, type Written } from "./starting.ts";
import { SharedFolderWarning } from "./worktree-picker.tsx";

/** Kept until the relay has answered, so that a reload starts no second tour. */
const DEMO_DRAFT = "new:demo";
/** An earlier version kept the prompt for several agents here. */
const OLD_PROMPT_DRAFT = "new:prompt";

export function NewConversation(): VNode {
  return useLocation().query.provider === "demo" ? (
    <Demo />
  ) : (
    <On key={newRelay()} relay={newRelay()}>
      <Compose />
    </On>
  );
}

function Compose(): VNode {
  const relay = useRelay();
  const { query, route } = useLocation();
  const choices = useChoices();
  const { agents, starts, cwd, picks, worktree } = choices;
  const [making, setMaking] = useState<ProjectKind>();
  const obstacle = choices.isSettled ? obstacleOf(choices) : undefined;
  const canStart = choices.isSettled && !obstacle && !choices.isAwaited;

  const [id, setId] = useState(newId);
  const planned = canStart && !picks.agents ? starts[0]?.conversation : undefined;
  // A worktree's folder is not there yet, and a guarded agent's tools come with its conversation.
  const canStartAhead = planned && !planned.worktree && !planned.guarded;
  useHeadStart(id, (canStartAhead && relay.drafts.message(NEW_CONVERSATION).text) || "", { planned });

  useEffect(() => {
    if (query.provider) choices.pick("agent", query.provider);
    adoptOldPrompt(relay);
  }, []);

  /** Resolves with the function that leaves this screen. */
  async function begin(written?: Written): Promise<() => void> {
    const [first] = starts;
    if (!first) throw new Error("Choose an agent.");
    const path =
      picks.agents && written
        ? relay.link(comparePath(await startSeveral(relay, starts, written)))
        : conversationPath(await start(relay, first, written, id).finally(() => setId(newId())));
    return () => {
      route(path, true);
      clearPicks(relay);
    };
  }

  const who = agents.length > 1 ? `${agents.length} agents` : agents[0]?.label;
  const dock = (
    <div class="new-dock">
      <PlaceChips choices={choices} onMake={setMaking} />
      <MessageBox
        conversationId={NEW_CONVERSATION}
        placeholder={who ? `Message ${who}…` : "Describe the task…"}
        takesFocus
        disabled={!canStart}
        onSend={begin}
      >
        <ModeChips
          choices={choices}
          onStartEmpty={canStart && !picks.agents ? async () => (await begin())() : undefined}
        />
      </MessageBox>
    </div>
  );
  return (
    <Screen title="New conversation" dock={dock}>
      <div class="new-welcome">
        <img src="/icons/icon.svg" alt="" width={48} height={48} />
        <h2>
          What shall we do
          {choices.isSettled && cwd !== "~" && cwd !== "" && (
            <>
              {" in "}
              <bdi>{folderName(cwd.split("#")[0] ?? "")}</bdi>
            </>
          )}
          ?
        </h2>
        {worktree.isOn && worktree.users && !picks.agents && (
          <p class="hint">On a branch of its own, as the folder is in use.</p>
        )}
        {relay.connection.value === "offline" && <p class="hint">It starts {onceReachable(relay)}.</p>}
      </div>
      <WaitingShares />
      <NewProject
        path={cwd}
        recent={choices.folders[0]}
        making={making}
        onMaking={setMaking}
        onChange={(folder) => choices.pick("folder", folder)}
      />
      {agents.map((agent) => (
        <AgentRemedy key={agent.id} agent={agent} />
      ))}
      <SharedFolderWarning choice={worktree} />
      <Problem>{obstacle}</Problem>
    </Screen>
  );
}

/** Why the relay would refuse these choices, as far as can be told before asking. */
function obstacleOf({ agents, picks, cwd, problem, worktree, guarded, offer }: Choices): string | undefined {
  if (picks.agents && agents.length < 2) return "Tick two or more agents to compare.";
  if (agents.length === 0)
    return "This device knows of no agent yet. What you write is kept until it has reached the relay.";
  if (cwd === "") return "Choose the GitHub repository that it works in, as owner/name.";
  if (problem) return problem;
  if (picks.agents && !worktree.isOn)
    return (
      worktree.repository?.obstacle ??
      "Each agent needs a worktree, and this folder is in no git repository. Choose another folder."
    );
  return guarded.map(({ id }) => offer?.unguardable[id]).find(Boolean);
}

function adoptOldPrompt({ drafts }: Relay): void {
  const prompt = drafts.read<string>(OLD_PROMPT_DRAFT);
  if (prompt) drafts.restoreMessage(NEW_CONVERSATION, prompt);
  drafts.write(OLD_PROMPT_DRAFT, undefined);
}

/** Starts the tour, and gives way to its conversation. */
function Demo(): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const started = useResource(async () => {
    const id = relay.drafts.read<string>(DEMO_DRAFT) ?? newId();
    relay.drafts.write(DEMO_DRAFT, id);
    relay.overview.addConversations([await relay.call("POST /api/demo", { body: { id } })]);
    return id;
  });
  useEffect(() => {
    if (!started.value) return;
    relay.drafts.write(DEMO_DRAFT, undefined);
    route(conversationPath(started.value), true);
  }, [started.value]);
  return (
    <Screen title="Starting the tour">
      <Fetched from={started}>{() => null}</Fetched>
    </Screen>
  );
}
