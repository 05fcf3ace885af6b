// A conversation's frame: its header, and its tabs one at a time or two side by side.
import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type Conversation, isFolderAway } from "../../../shared/conversations/conversations.ts";
import { useRelay } from "../../relay/relay.ts";
import { awakeRelays, machines, openCards } from "../../relay/relays.ts";
import { createTranscript } from "../../relay/transcript.ts";
import { folderName } from "../../ui/file-labels.ts";
import { Header } from "../../ui/header.tsx";
import { mediaSignal } from "../../ui/layout.ts";
import { lazy } from "../../ui/lazy.tsx";
import { LazyIcon } from "../../ui/lazy-icon.tsx";
import { Fetched, useResources } from "../../ui/resource.tsx";
import { NotFound, OpenQuestions, Screen } from "../../ui/screen.tsx";
import { CardList } from "../cards/card-list.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { UnsentReview } from "../changes/unsent-review.tsx";
import { TakeOver } from "../handover/terminal.tsx";
import { StateLabel } from "../home/state-label.tsx";
import { CardsElsewhere, MachineNotes } from "../peers/machines.tsx";
import { Composer } from "./composer.tsx";
import { FolderAway } from "./folder-away.tsx";
import { Menu } from "./menu.tsx";
import { TAB_LABELS, type Tab, type TabAddress, TabRow, tabPath, useTabs } from "./tabs.tsx";
import { TranscriptView } from "./transcript-view.tsx";

const Changes = lazy(async () => (await import("../changes/changes.tsx")).Changes);
const Files = lazy(async () => (await import("../files/files.tsx")).Files);
const OneFile = lazy(async () => (await import("../files/file.tsx")).OneFile);
const WaitingConversation = lazy(async () => (await import("../new/waiting.tsx")).WaitingConversation);
const PullRequestLine = lazy(
  async () => (await import("../shipping/pull-request.tsx")).PullRequestLine,
  () => null,
);

const VIEWS = ["chat", "changes", "files", "file"] as const;
type View = (typeof VIEWS)[number];

const ONE_PANE_KEY = "beckon-one-pane";
const hasRoomForTwo = mediaSignal("(min-width: 1200px)");
const prefersOnePane = signal(localStorage.getItem(ONE_PANE_KEY) === "true");

export function ConversationScreen({ id, view: named = "chat" }: { id: string; view?: string }): VNode {
  const relay = useRelay();
  const conversation = relay.overview.conversations.value.get(id);
  const [waiting] = relay.outbox.entriesOf("create", id);
  const view = VIEWS.find((each) => each === named);
  if (!view) return <NotFound />;
  if (!conversation && waiting) return <WaitingConversation key={id} entry={waiting} />;
  if (!conversation) return <Unlisted key={id} id={id} />;
  return <Opened key={id} conversation={conversation} view={view} />;
}

/** A conversation that is in no overview, because it is old, archived or deleted. Every machine is asked for it. */
function Unlisted({ id }: { id: string }): VNode {
  const answers = useResources(awakeRelays.value, async (relay) =>
    relay.overview.addConversations([await relay.call("GET /api/conversations/:id", { params: { id } })]),
  );
  const isOneAway =
    useRelay().connection.value === "live" &&
    machines.value.some(({ devices, state }) => devices && state !== "online");
  const reason = isOneAway
    ? "This conversation is on none of the machines that can be shown now."
    : answers[0]?.problem;
  const problem = answers.every((answer) => answer.problem) ? reason : undefined;
  const isElsewhere = machines.value.some(({ cards }) => cards.some((card) => card.conversationId === id));
  // A push may have brought a card before anything else of its conversation.
  const card = openCards.value.find(({ conversationId }) => conversationId === id);
  if (card) {
    return (
      <Screen title={card.conversationTitle}>
        <CardList conversationId={id} />
      </Screen>
    );
  }
  return (
    <Screen title="Conversation">
      {problem && <MachineNotes />}
      {isElsewhere ? (
        <CardsElsewhere conversationId={id} />
      ) : (
        <Fetched from={{ problem }}>{() => null}</Fetched>
      )}
      {problem && <Outcomes />}
    </Screen>
  );
}

function Opened({ conversation, view }: { conversation: Conversation; view: View }): VNode {
  const { id, title, providerLabel, cwd, sourceCwd, movedFrom, branch } = conversation;
  const tabs = useTabs(id, view);
  const hasFolder = cwd.startsWith("/");
  const away = isFolderAway(conversation) && <FolderAway id={id} />;
  const canSplit = hasFolder && !away && hasRoomForTwo.value;
  const isSplit = canSplit && !prefersOnePane.value;
  const shown: Tab[] = isSplit ? ["chat", tabs.side] : [tabs.current];
  const offered: Tab[] = isSplit ? ["changes", "files"] : ["chat", "changes", "files"];
  const files = tabs.addressOf("files");
  const isAtTop = view === "chat" || (isSplit && view !== "file");

  const status = (
    <>
      <StateLabel conversation={conversation} /> · {folderName(sourceCwd ?? movedFrom ?? cwd)}
      {branch && ` · ${branch}`} · {providerLabel}
    </>
  );
  return (
    <div class={isSplit ? "panes split" : "panes"}>
      <div class="panes-header">
        <Header title={title} status={status} parent={isAtTop ? "/" : tabPath(id, "chat")}>
          {canSplit && <SplitButton />}
          <Menu conversation={conversation} />
        </Header>
      </div>
      <TabRow
        conversationId={id}
        tabs={tabs}
        offered={hasFolder ? offered : []}
        changedFiles={conversation.changes?.files}
        selected={shown.at(-1) ?? "chat"}
      >
        <OpenQuestions conversationId={shown.includes("chat") ? id : undefined} />
      </TabRow>
      <Pane tab="chat" shown={shown}>
        <Chat
          conversation={conversation}
          query={tabs.addressOf("chat").query}
          isShown={shown.includes("chat")}
        />
      </Pane>
      {/* Changes reads git after every edit, so it is not kept out of sight. It finds its own place again. */}
      {shown.includes("changes") && (
        <Pane tab="changes" shown={shown}>
          {away || <Changes {...tabs.addressOf("changes")} />}
        </Pane>
      )}
      <Pane tab="files" shown={shown}>
        {away || (files.path.endsWith("/file") ? <OneFile {...files} /> : <Files {...files} />)}
      </Pane>
    </div>
  );
}

/** Once it has been shown, it stays laid out behind the others, and so is found exactly as it was left. */
function Pane({
  tab,
  shown,
  children,
}: {
  tab: Tab;
  shown: Tab[];
  children: ComponentChildren;
}): VNode | null {
  const isShown = shown.includes(tab);
  const wasShown = useRef(false);
  wasShown.current ||= isShown;
  if (!wasShown.current) return null;
  return (
    <section class={`pane pane-${tab}`} aria-label={TAB_LABELS[tab]} inert={!isShown}>
      {children}
    </section>
  );
}

function SplitButton(): VNode {
  function toggle(): void {
    prefersOnePane.value = !prefersOnePane.value;
    localStorage.setItem(ONE_PANE_KEY, String(prefersOnePane.value));
  }
  return (
    <button
      type="button"
      class="icon-button"
      aria-label="Side by side"
      title="Side by side"
      aria-pressed={!prefersOnePane.value}
      onClick={toggle}
    >
      <LazyIcon name="panes" />
    </button>
  );
}

interface ChatProps extends Pick<TabAddress, "query"> {
  conversation: Conversation;
  isShown: boolean;
}

function Chat({ conversation, query, isShown }: ChatProps): VNode {
  const relay = useRelay();
  const { id, attached } = conversation;
  const transcript = useMemo(() => createTranscript(relay, id), [relay, id]);
  useLayoutEffect(transcript.open, [transcript]);
  return (
    <>
      <TranscriptView conversation={conversation} transcript={transcript} query={query} isShown={isShown} />
      <div class="dock">
        {conversation.pullRequest && <PullRequestLine conversation={conversation} />}
        <UnsentReview conversationId={id} />
        {attached ? (
          <p class="hint">
            This agent was started elsewhere. It can ask you here, but you prompt it where it runs.
          </p>
        ) : conversation.terminal ? (
          <TakeOver conversation={conversation} />
        ) : (
          <Composer conversation={conversation} transcript={transcript} />
        )}
      </div>
    </>
  );
}
