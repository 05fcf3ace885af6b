import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item } from "../../../shared/conversations/items.ts";
import type { Changes } from "../../../shared/features/changes.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, withCode } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { ChangedFileView, Totals } from "../changes/changed-file.tsx";
import { draftReminder } from "../changes/quoting.tsx";
import { StateLabel } from "../home/state-label.tsx";

const REFRESH_MS = 3000;
const LAST_ITEMS = 30;
const WORDS_SHOWN = 200;

interface Props {
  conversation: Conversation;
  onKeep?(): void;
}

/** One agent's attempt. An archived one has no files to show. */
export function Candidate({ conversation, onKeep }: Props): VNode {
  const { id, providerLabel, branch, archived } = conversation;
  return (
    <section class="group candidate" aria-label={providerLabel}>
      <a class="row" href={`/c/${id}`}>
        <span class="row-text">
          <b>{providerLabel}</b>
          <small>
            <StateLabel conversation={conversation} />
            {branch && ` · ${branch}`}
          </small>
        </span>
        <Icon name="next" />
      </a>
      {!archived && <Work conversation={conversation} />}
      {!archived && onKeep && (
        <div class="row">
          <button type="button" class="button tinted" onClick={onKeep}>
            Keep this one
          </button>
        </div>
      )}
    </section>
  );
}

function Work({ conversation }: { conversation: Conversation }): VNode {
  const relay = useRelay();
  const [refreshes, setRefreshes] = useState(0);
  const { id, state, activityAt, branch } = conversation;
  const params = { id };
  const options = { key: id, refreshOn: `${state} ${activityAt} ${branch} ${refreshes}` };
  const page = useResource(
    () => relay.call("GET /api/conversations/:id/items", { params, query: { limit: LAST_ITEMS } }),
    options,
  );
  const changes = useResource(
    () => relay.call("GET /api/conversations/:id/changes", { params, query: { scope: "branch" } }),
    options,
  );

  // No event tells of a changed file, and a socket follows only one transcript. Each wait begins at an answer, so
  // that a slow repository is never asked twice at once.
  const isAtWork = state === "working" || conversation.runningTasks > 0;
  useEffect(() => {
    if (!isAtWork) return;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      setRefreshes((before) => before + 1);
    }, REFRESH_MS);
    return () => clearInterval(timer);
  }, [isAtWork, changes]);

  const items = page.value?.items ?? [];
  const words = lastWords(items);
  const refusal = relay.outbox.entriesOf("message", id).find((entry) => entry.refusal)?.refusal;
  // Until the prompt has left the queue, the worktree may be missing or half made.
  const isPreparing =
    page.value !== undefined &&
    !refusal &&
    !words &&
    items.every((item) => item.kind !== "user" || item.status === "queued");
  return (
    <>
      {refusal && <Problem>The prompt was not sent. {refusal.message}</Problem>}
      {words && <p class="row">{glimpseOf(words)}</p>}
      {isPreparing ? (
        <p class="row muted">It has not begun yet.</p>
      ) : (
        <Fetched from={changes}>{(value) => <Files conversationId={id} changes={value} />}</Fetched>
      )}
      {draftReminder(relay, id)}
    </>
  );
}

/** Its last reply or why it failed, or until there is one, what it is doing. */
function lastWords(items: Item[]): string | undefined {
  const said = items.findLast(
    (item) => item.kind === "agent" || (item.kind === "notice" && item.level === "error"),
  );
  return (said ?? items.findLast(({ kind }) => kind === "tool"))?.text;
}

/** The start of a reply as one paragraph, without its code blocks and the marks of headings and bold. */
function glimpseOf(markdown: string): (string | VNode)[] {
  return withCode(oneLine(markdown.replace(/^```.*?(^```|$(?!\n))|^#+ |\*\*/gms, ""), WORDS_SHOWN));
}

function Files({ conversationId, changes }: { conversationId: string; changes: Changes }): VNode {
  if (!changes.repository || changes.files.length === 0) return <p class="row muted">No changes yet</p>;
  const { files, omitted, base } = changes;
  return (
    <>
      <p class="row">
        <small>
          <Totals files={files} omitted={omitted} />
          {base && ` since ${base}`}
        </small>
      </p>
      {files.map((file) => (
        <ChangedFileView
          key={file.path}
          conversationId={conversationId}
          file={file}
          scope="branch"
          startsOpen={false}
        />
      ))}
      {omitted > 0 && <p class="row muted">And {count(omitted, "more file")}</p>}
    </>
  );
}
