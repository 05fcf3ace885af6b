// How each kind of transcript item is drawn.
import type { ComponentChildren, FunctionComponent, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Task, ToolCall } from "../../../shared/agents/agent.ts";
import { type Item, type PromptStatus, RESENDABLE } from "../../../shared/conversations/items.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { useRelay } from "../../relay/relay.ts";
import type { LiveItem } from "../../relay/transcript.ts";
import { PlainBox } from "../../ui/code-box.tsx";
import { Diff } from "../../ui/diff.tsx";
import { Problem, Spinner, withCode } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { ReplyContext, ReplyMedia } from "../../ui/markdown/file-links.tsx";
import { unembeddedMedia } from "../../ui/markdown/file-mentions.ts";
import { StreamedMarkdown } from "../../ui/markdown/streamed.tsx";
import { OutputBox } from "../../ui/output-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { JobItem } from "../jobs/running-jobs.tsx";
import { localAddresses } from "../previews/addresses.ts";
import { MessageActions, UndoItem } from "../undo/message-actions.tsx";
import { Bubble } from "./bubble.tsx";
import { sendMessage } from "./outbox-commands.ts";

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
      <div class="stack">
        <StreamedMarkdown text={item.text} growing={growing} />
        {media.map((path) => (
          <ReplyMedia key={path} path={path} />
        ))}
        {addresses.length > 0 && <Offers conversationId={conversationId} addresses={addresses} />}
      </div>
    </ReplyContext.Provider>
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
    <Fold title="Thought">
      <StreamedMarkdown text={item.text} growing={growing} />
    </Fold>
  );
}

function ToolCallView({ item: { tool } }: ItemProps<"tool">): VNode {
  const { title, action, status, input, diff, output, allowedBy, deniedBy } = tool;
  const patterns = deniedBy ?? allowedBy?.join(" and ");
  const ending = deniedBy ? (
    <span class="ending">denied by rule</span>
  ) : (
    <>
      {allowedBy && <span class="ending">by rule</span>}
      <Progress status={status} />
    </>
  );
  return (
    <Fold title={revealInvisible(title)} status={ending}>
      {patterns && (
        <p class="hint">
          {deniedBy ? "Denied" : "Allowed"} by this project's rules: <code>{patterns}</code>
        </p>
      )}
      {input && <PlainBox title={action === "execute" ? "Command" : "Input"} text={revealInvisible(input)} />}
      {diff && <Diff text={diff} />}
      {output && <OutputBox printed={output} />}
      {!input && !diff && !output && <p class="hint">The agent gave no details.</p>}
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
    <Fold title={`${KINDS[task.kind]}: ${title}`} status={<Progress status={task.status} />}>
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

function Notice({ item }: ItemProps<"notice">): VNode {
  return <p class={`notice notice-${item.level} as-typed`}>{withCode(item.text)}</p>;
}

const TONES: Partial<Record<ToolCall["status"], string>> = { failed: "urgent", unknown: "warning" };

/** Draws nothing for success. `times` is how many calls of a folded run have this status. */
export function Progress({ status, times }: { status: ToolCall["status"]; times?: number }): VNode | null {
  if (status === "done") return null;
  if (status === "running") {
    return (
      <span role="img" aria-label="running">
        <Spinner />
      </span>
    );
  }
  return (
    <span class={`ending ${TONES[status] ?? ""}`}>
      {times} {status === "unknown" && !times ? "outcome unknown" : status}
    </span>
  );
}

interface FoldProps {
  title: string;
  status?: ComponentChildren;
  children: ComponentChildren;
}

/** A line that expands. Its content is not drawn until then. */
export function Fold({ title, status, children }: FoldProps): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="next" />
        <span class="fold-title">{title}</span>
        {status}
      </summary>
      {open && <div class="fold-body">{children}</div>}
    </details>
  );
}
