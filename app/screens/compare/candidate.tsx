import type { VNode } from "preact";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Changes } from "../../../shared/features/changes.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Fetched } from "../../ui/resource.tsx";
import { useLatest } from "../../ui/use-latest.ts";
import { FileList, Totals, useChanges } from "../changes/file-list.tsx";
import { useFilesRevision } from "../changes/following.ts";
import type { Source } from "../changes/patch.tsx";
import { pendingReview } from "../changes/review.tsx";
import { StateLabel } from "../home/state-label.tsx";

const LAST_ITEMS = 30;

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
  const { id, turn, lastWords } = conversation;
  const source: Source = { conversationId: id, query: { scope: "branch" } };
  const changes = useChanges(source);
  const page = useLatest(
    () => relay.call("GET /api/conversations/:id/items", { params: { id }, query: { limit: LAST_ITEMS } }),
    `items ${id}`,
    `${useFilesRevision(id)} ${conversation.state}`,
  );

  const items = page.value?.items ?? [];
  const words = turn?.doing ?? lastWords;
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
      {words && (
        <p class="row" dir="auto">
          {words}
        </p>
      )}
      {isPreparing ? (
        <p class="row muted">It has not begun yet.</p>
      ) : (
        <Fetched from={changes}>{(value) => <Files source={source} changes={value} />}</Fetched>
      )}
      {pendingReview(relay, id)}
    </>
  );
}

function Files({ source, changes }: { source: Source; changes: Changes }): VNode {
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
      <FileList source={source} files={files} omitted={omitted} />
    </>
  );
}
