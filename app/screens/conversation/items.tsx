// How each kind of transcript item is drawn.

import type { FunctionComponent, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Task } from "../../../shared/agents/agent.ts";
import type { PlanEffect } from "../../../shared/cards/cards.ts";
import { type Item, type PromptStatus, RESENDABLE } from "../../../shared/conversations/items.ts";
import { splitLog } from "../../../shared/text/agent-log.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { useRelay } from "../../relay/relay.ts";
import type { LiveItem } from "../../relay/transcript.ts";
import { useCopying } from "../../ui/copy-button.tsx";
import { Problem, withCode } from "../../ui/feedback.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { LazyIcon } from "../../ui/lazy-icon.tsx";
import { ReplyContext, ReplyMedia } from "../../ui/markdown/file-links.tsx";
import { unembeddedMedia } from "../../ui/markdown/file-mentions.ts";
import { Markdown } from "../../ui/markdown/streamed.tsx";
import { OutputBox } from "../../ui/output-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { JobItem } from "../jobs/running-jobs.tsx";
import { localAddresses } from "../previews/addresses.ts";
import { MessageActions, UndoItem } from "../undo/message-actions.tsx";
import { Bubble } from "./bubble.tsx";
import { Fold } from "./fold.tsx";
import { sendMessage } from "./outbox-commands.ts";
import { Progress, ToolCallView } from "./tool-calls.tsx";

const DEBOUNCE_MS = 400;
const MOST_UNEMBEDDED_MEDIA = 6;

export interface ItemProps<Kind extends Item["kind"] = Item["kind"]> {
  item: Item & { kind: Kind };
  conversationId: string;
  /** More text may be appended to it. */
  growing: boolean;
}

const GitJobItem = lazy(async () => (await import("../shipping/git-job.tsx")).GitJobItem);

/** A kind that has no view here, such as one from a newer relay, is shown as its text. */
const views: { [Kind in Item["kind"]]?: FunctionComponent<ItemProps<Kind>> } = {
  user: Prompt,
  agent: Reply,
  thought: Thought,
  tool: ToolCallView,
  task: TaskView,
  notice: Notice,
  undo: UndoItem,
  job: (props) => (props.item.git ? <GitJobItem {...props} /> : <JobItem {...props} />),
  preview: lazy(async () => (await import("../previews/preview-card.tsx")).PreviewItem),
};

export function ItemView({ live, ...rest }: Omit<ItemProps, "item"> & { live: LiveItem }): VNode {
  const item = live.value;
  const View = views[item.kind] as FunctionComponent<ItemProps> | undefined;
  return View ? <View item={item} {...rest} /> : <p class="hint">{item.text}</p>;
}

const notes: Partial<Record<PromptStatus, string>> = {
  steered: "Steered into the turn",
  stopped: "Stopped before it was answered",
  unsent: "The agent did not get this",
  unknown: "The agent may not have got this",
  resent: "Sent again below",
};

function Prompt({ item, conversationId }: ItemProps<"user">): VNode {
  const relay = useRelay();
  const { id, text, status, attachments, origin } = item;
  const isBeingResent = (): boolean =>
    relay.outbox.entriesOf("message", conversationId).some(({ message }) => message.resends === id);

  async function resend(): Promise<void> {
    const conversation = relay.overview.conversations.peek().get(conversationId);
    if (conversation && !isBeingResent())
      await sendMessage(relay, conversation, { text, resends: id }, attachments);
  }

  // A message from another agent cannot be resent, since it would then count as the owner's.
  const unanswered = !origin && RESENDABLE.includes(status) && !isBeingResent();
  return (
    <Bubble
      conversationId={conversationId}
      text={text}
      attachments={attachments}
      origin={origin}
      note={notes[status]}
      action={unanswered ? { label: "Resend", run: resend } : undefined}
      menu={<MessageActions item={item} conversationId={conversationId} />}
    />
  );
}

const Offers = lazy(
  async () => (await import("../previews/offers.tsx")).Offers,
  () => <span hidden />,
);

const DECISIONS: Record<PlanEffect | "proposed", string> = {
  proposed: "",
  implement: "Approved",
  autopilot: "Approved, on autopilot",
  revise: "Sent back for changes",
  stop: "Not taken up",
};

function Reply({ item, conversationId, growing }: ItemProps<"agent">): VNode {
  const relay = useRelay();
  const folder = relay.overview.conversations.peek().get(conversationId)?.cwd ?? "";
  const reply = useMemo(
    () => ({ conversationId, itemId: item.id, folder }),
    [conversationId, item.id, folder],
  );
  const text = useDebounced(item.text);
  const media = useMemo(() => unembeddedMedia(text).slice(0, MOST_UNEMBEDDED_MEDIA), [text]);
  const addresses = useMemo(() => localAddresses(text), [text]);
  return (
    <ReplyContext.Provider value={reply}>
      <div class={item.plan ? "stack reply plan" : "stack reply"}>
        {item.plan && (
          <p class="plan-label">
            <LazyIcon name="plan" /> <b>Plan</b> {DECISIONS[item.plan]}
          </p>
        )}
        <Markdown text={item.text} growing={growing} />
        {media.map((path) => (
          <ReplyMedia key={path} path={path} />
        ))}
        {addresses.length > 0 && <Offers conversationId={conversationId} addresses={addresses} />}
        <CopyReply text={item.text} />
      </div>
    </ReplyContext.Provider>
  );
}

function CopyReply({ text }: { text: string }): VNode {
  const { outcome, copy } = useCopying(() => text);
  return (
    <button
      type="button"
      class="icon-button copy-reply"
      aria-label={outcome ?? "Copy reply"}
      aria-live="polite"
      onClick={copy}
    >
      {outcome ? <small>{outcome}</small> : <LazyIcon name="copy" />}
    </button>
  );
}

/**
 * A reply is searched for media and addresses only when it pauses. Searching at every chunk would slow down a
 * long one.
 */
function useDebounced(text: string): string {
  const [debounced, setDebounced] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setDebounced, DEBOUNCE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return debounced;
}

function Thought({ item, growing }: ItemProps<"thought">): VNode {
  return (
    <Fold icon="think" title="Thought">
      <Markdown text={item.text} growing={growing} />
    </Fold>
  );
}

const KINDS: Record<Task["kind"], string> = {
  subagent: "Sub-agent",
  background: "In the background",
  timer: "Timer",
};

export function TaskView({ item: { id, task }, conversationId }: Omit<ItemProps<"task">, "growing">): VNode {
  const relay = useRelay();
  const stop = useAction();
  const title = revealInvisible(task.title);
  const nothing = task.status === "running" ? "No output yet." : "It reported no output.";
  const params = { id: conversationId, itemId: id };
  return (
    <Fold icon="task" title={`${KINDS[task.kind]}: ${title}`} status={<Progress status={task.status} />}>
      {task.output ? (
        <OutputBox printed={task.output} follows={task.kind === "background"} />
      ) : (
        <p class="hint">{nothing}</p>
      )}
      <Problem>{stop.problem}</Problem>
      {task.status === "running" && task.stopId && (
        <div class="job-actions">
          <button
            type="button"
            class="button"
            aria-label={`Stop ${title}`}
            disabled={stop.busy}
            onClick={() =>
              stop.run(() => relay.call("POST /api/conversations/:id/tasks/:itemId/stop", { params }))
            }
          >
            Stop
          </button>
        </div>
      )}
    </Fold>
  );
}

/** Where the remedy for an agent that cannot work is. */
const REMEDY_PAGES: Record<string, string> = {
  "Settings → Providers": "/settings/providers",
  "Settings → Agent versions": "/settings/versions",
};
const REMEDY_PAGE = new RegExp(`(${Object.keys(REMEDY_PAGES).join("|")})`);

function Notice({ item: { level, text } }: ItemProps<"notice">): VNode {
  const relay = useRelay();
  const { message, log } = splitLog(text);
  return (
    <div class={`notice notice-${level}`}>
      <p class="as-typed" dir="auto">
        {message.split(REMEDY_PAGE).map((part, index) =>
          index % 2 ? (
            <a key={index} href={relay.link(REMEDY_PAGES[part] ?? "")}>
              {part}
            </a>
          ) : (
            withCode(part)
          ),
        )}
      </p>
      {log && (
        <Fold title="Details">
          <OutputBox printed={log} />
        </Fold>
      )}
    </div>
  );
}
