import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import type { NewConversation as Wanted } from "../../../shared/conversations/commands.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { DEFAULT_LOOP } from "../../../shared/features/guarded.ts";
import type { RouteAnswer } from "../../relay/client.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { comparePath } from "../compare/compare-path.ts";
import { LoopPicker } from "../guarded/loops.tsx";
import { ModePicker, modeWords } from "../providers/pickers.tsx";
import { useProviders } from "../providers/status.tsx";
import { awaitedFolder } from "./new-project.tsx";
import { canCompete, ProviderPicker, SeveralPicker } from "./provider-picker.tsx";
import { AGENTS_DRAFT, PROMPT_DRAFT, startSeveral } from "./several-agents.ts";
import { WorkspacePicker } from "./workspace-picker.tsx";
import { useWorktreeChoice, WorktreePicker } from "./worktree-picker.tsx";

const LAST_PROVIDER = "new:provider";
const LAST_GUARDED = "new:guarded";

export function NewConversation(): VNode {
  const relay = useRelay();
  const { query, route } = useLocation();
  const providers = useProviders();
  const recent = useResource(() => relay.call("GET /api/folders/recent")).value?.folders;
  const [providerId, setProviderId] = useState(query.provider ?? relay.drafts.read<string>(LAST_PROVIDER));
  const offer = useResource(() => relay.call("GET /api/loops")).value;
  const [chosenMode, setMode] = useState<Mode>();
  const [wantsGuard, setWantsGuard] = useState(relay.drafts.read<boolean>(LAST_GUARDED) === true);
  const [loop, setLoop] = useState(DEFAULT_LOOP);
  const action = useAction();

  const ready = providers.value?.filter(({ state }) => state === "ready") ?? [];
  const provider =
    providers.value?.find(({ id }) => id === providerId) ?? ready.find(({ id }) => id !== "demo") ?? ready[0];
  const rivals = ready.filter(canCompete);
  const ticked = query.provider ? undefined : relay.drafts.read<string[]>(AGENTS_DRAFT);
  const agents = ticked ? rivals.filter(({ id }) => ticked.includes(id)) : provider ? [provider] : [];
  const prompt = relay.drafts.read<string>(PROMPT_DRAFT) ?? "";

  const place = ticked ? "folder" : (provider?.place ?? "folder");
  const workspaceDraft = `new:${place}`;
  const cwd =
    relay.drafts.read<string>(workspaceDraft) ?? (place === "repository" ? "" : (recent?.[0] ?? "~"));
  const isAwaited = cwd === awaitedFolder(relay);
  const worktree = useWorktreeChoice(
    place === "repository" || isAwaited ? undefined : cwd,
    ticked !== undefined,
  );
  const project = useResource(() => relay.call("GET /api/project", { query: { project: cwd } }), {
    key: cwd,
  });

  const isGuarded = ({ id }: ProviderStatus): boolean =>
    wantsGuard || offer?.alwaysGuarded.includes(id) === true;
  const guarded = agents.length > 0 && agents.every(isGuarded);
  const wantedMode = chosenMode ?? project.value?.mode ?? "agent";
  // Of the modes, only plan changes what a guarded agent may do.
  const guardedMode = wantedMode === "plan" ? "plan" : "agent";
  const mode = guarded ? guardedMode : wantedMode;
  const knowsMode = Boolean(chosenMode ?? project.value ?? project.problem);
  const wanted = agents.map(
    (agent): Omit<Wanted, "id"> => ({
      provider: agent.id,
      cwd,
      worktree: worktree.worktree,
      ...(isGuarded(agent) ? { mode: guardedMode, guarded: true, loop } : { mode }),
    }),
  );
  // The same choices keep the same id, so trying again after a lost reply makes no second conversation.
  const id = useMemo(newId, [JSON.stringify(wanted)]);
  const isComplete = ticked ? agents.length > 1 && prompt.trim() !== "" && worktree.isOn : agents.length > 0;
  const canStart = isComplete && knowsMode && worktree.isKnown && !isAwaited && !action.busy;

  async function start(): Promise<void> {
    const [first] = wanted;
    if (!first) return;
    await worktree.storeSetup();
    if (ticked) {
      route(comparePath(await startSeveral(relay, prompt, wanted)), true);
    } else {
      relay.overview.addConversations([
        await relay.call("POST /api/conversations", { body: { ...first, id } }),
      ]);
      route(`/c/${id}`, true);
      relay.drafts.write(LAST_PROVIDER, first.provider === "demo" ? undefined : first.provider);
    }
    relay.drafts.write(workspaceDraft, undefined);
    relay.drafts.write(LAST_GUARDED, wantsGuard || undefined);
  }

  const dock = (
    <div class="stack">
      <Problem>{action.problem}</Problem>
      {!chosenMode && mode !== "agent" && (
        <p class="hint">
          In {modeWords[mode].label} mode, as you last chose in {project.value?.name}.
        </p>
      )}
      {worktree.isPreselected && <p class="hint">In its own worktree, as the folder is in use.</p>}
      {isAwaited && <p class="hint">The folder {folderName(cwd)} is not there yet.</p>}
      {ticked && (
        <TextBox
          label="Prompt"
          placeholder="What should each of them do?"
          value={prompt}
          onInput={(text) => relay.drafts.write(PROMPT_DRAFT, text || undefined)}
          onSend={() => canStart && action.run(start)}
        />
      )}
      <button type="button" class="button primary" disabled={!canStart} onClick={() => action.run(start)}>
        {action.busy && <Spinner />} {ticked ? severalLabel(agents.length) : "Start conversation"}
      </button>
    </div>
  );
  return (
    <Screen title="New conversation" dock={dock}>
      <Fetched from={providers}>
        {(all) => (
          <>
            <h2 class="caption">Agent</h2>
            {ticked ? (
              <SeveralPicker
                providers={rivals}
                ticked={ticked}
                onChange={(ids) => relay.drafts.write(AGENTS_DRAFT, ids)}
              />
            ) : (
              <ProviderPicker providers={all} chosen={provider} onChoose={setProviderId} />
            )}
            {(ticked || (rivals.length > 1 && !query.provider)) && (
              <label class="switch">
                <input
                  type="checkbox"
                  checked={ticked !== undefined}
                  onChange={() =>
                    relay.drafts.write(AGENTS_DRAFT, ticked ? undefined : agents.map(({ id }) => id))
                  }
                />
                Compare several agents
              </label>
            )}
            <WorkspacePicker
              provider={ticked ? undefined : provider}
              value={cwd}
              recent={recent ?? []}
              onChange={(value) => relay.drafts.write(workspaceDraft, value)}
            />
            <WorktreePicker choice={worktree} />
            <h2 class="caption">Tools</h2>
            <GuardPicker
              offer={offer}
              agents={agents}
              wanted={wantsGuard}
              loop={loop}
              onGuard={setWantsGuard}
              onLoop={setLoop}
            />
            <h2 class="caption">Mode</h2>
            {guarded ? (
              <PlanFirst mode={mode} onChange={setMode} />
            ) : (
              <ModePicker value={mode} onChange={setMode} />
            )}
          </>
        )}
      </Fetched>
    </Screen>
  );
}

function severalLabel(agents: number): string {
  return agents > 1 ? `Start ${agents} agents` : "Tick two or more agents";
}

function PlanFirst({ mode, onChange }: { mode: Mode; onChange(mode: Mode): void }): VNode {
  return (
    <div class="group">
      <Option
        type="checkbox"
        label="Plan first"
        description={modeWords.plan.description}
        checked={mode === "plan"}
        onChange={(checked) => onChange(checked ? "plan" : "agent")}
      />
    </div>
  );
}

type GuardOffer = RouteAnswer<"GET /api/loops">;

interface GuardPickerProps {
  offer?: GuardOffer;
  agents: ProviderStatus[];
  wanted: boolean;
  loop: string;
  onGuard(guarded: boolean): void;
  onLoop(loop: string): void;
}

/**
 * The switch stays on for an agent that cannot be guarded. Otherwise choosing that agent would silently give
 * it a shell.
 */
function GuardPicker({ offer, agents, wanted, loop, onGuard, onLoop }: GuardPickerProps): VNode {
  const always = agents.filter(({ id }) => offer?.alwaysGuarded.includes(id));
  const guarded = wanted ? agents : always;
  const obstacle = guarded.map(({ id }) => offer?.unguardable[id]).find(Boolean);
  return (
    <>
      {always.map(({ id, label }) => (
        <p key={id} class="hint">
          {label} is always guarded: it has declared tools, and no shell.
        </p>
      ))}
      {(always.length === 0 || always.length < agents.length) && (
        <div class="group">
          <Option
            type="checkbox"
            label="Guarded"
            description="Declared tools only, and no shell"
            checked={wanted}
            onChange={onGuard}
          />
        </div>
      )}
      <Problem>{obstacle}</Problem>
      {guarded.length > 0 && offer && !obstacle && (
        <>
          <h2 class="caption">Loop</h2>
          <LoopPicker loops={offer.loops} chosen={loop} onChoose={onLoop} />
        </>
      )}
    </>
  );
}
