// A conversation's pull request: a quiet line, and the sheet with its checks and comments that the line opens.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Check, CheckState, PullRequest, ReviewComment } from "../../../shared/features/shipping.ts";
import { count } from "../../../shared/text/count.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Fetched, type Resource, useResource } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { formatTime } from "../../ui/time.ts";
import { useAction } from "../../ui/use-action.ts";
import { sendMessage } from "../conversation/outbox-commands.ts";
import { aboutCheck, aboutComment, placeOf } from "./ask-agent.ts";
import { draftKey } from "./git-requests.ts";
import { PullRequestLabel } from "./pull-request-label.tsx";

interface Props {
  conversation: Conversation;
  pullRequest: PullRequest;
}

const REMEMBERED_SENDS = 200;
const CHECK_ORDER: CheckState[] = ["failed", "running", "passed", "skipped"];
const STATES = { open: "Open", draft: "Draft", merged: "Merged", closed: "Closed" };

export function PullRequestLine({ conversation }: { conversation: Conversation }): VNode | null {
  const [isShown, setShown] = useState(false);
  const { pullRequest } = conversation;
  if (!pullRequest) return null;
  return (
    <div>
      <button type="button" class="dock-line" aria-haspopup="dialog" onClick={() => setShown(true)}>
        <span>
          Pull request <PullRequestLabel pullRequest={pullRequest} />
        </span>
        <Icon name="next" />
      </button>
      {isShown && <PullRequestSheet conversation={conversation} onClose={() => setShown(false)} />}
    </div>
  );
}

/** Shows what the relay has stored, while the relay asks GitHub again. */
export function PullRequestSheet({
  conversation,
  onClose,
}: {
  conversation: Conversation;
  onClose(): void;
}): VNode {
  const relay = useRelay();
  const params = { id: conversation.id };
  const asked = useFreshPullRequest(conversation.id);
  const stored = useResource(() => relay.call("GET /api/conversations/:id/pull-request", { params }), {
    topic: "shipping",
    refreshOn: asked.value,
  });
  return (
    <Sheet title={`Pull request #${conversation.pullRequest?.number}`} onClose={onClose}>
      <Fetched from={stored}>
        {({ pullRequest, problem, checkedAt }) => (
          <>
            <Problem>{problem}</Problem>
            {pullRequest && <Details conversation={conversation} pullRequest={pullRequest} />}
            {checkedAt && (
              <p class="hint">
                As of {formatTime(checkedAt)} {!asked.value && !asked.problem && <Spinner />}
              </p>
            )}
          </>
        )}
      </Fetched>
    </Sheet>
  );
}

/** Has the relay ask GitHub once. If anything has changed, all devices hear of it. */
export function useFreshPullRequest(id: string): Resource<unknown> {
  const relay = useRelay();
  return useResource(() =>
    relay.call("POST /api/conversations/:id/pull-request/refresh", { params: { id } }),
  );
}

export function describeObstacle({ state, obstacle, review, base }: PullRequest): string | undefined {
  if (state === "draft") return "It is a draft. Mark it as ready on GitHub to merge it.";
  if (state !== "open") return undefined;
  if (obstacle === "conflicts") return `It conflicts with ${base}. Update it in Changes.`;
  if (obstacle === "behind") return `It must be up to date with ${base}. Update it in Changes.`;
  if (review === "changes_requested") return "A reviewer has asked for changes.";
  if (review === "review_required") return "It needs a review.";
  return obstacle && `The rules of ${base} do not allow a merge yet.`;
}

function Details({ conversation, pullRequest }: Props): VNode {
  const { url, title, state, base, review, comments } = pullRequest;
  const checks = CHECK_ORDER.flatMap((each) => pullRequest.checks.filter((check) => check.state === each));
  const obstacle = describeObstacle(pullRequest);
  const props = { conversation, pullRequest };
  return (
    <>
      <div class="group">
        <a class="row" href={url} target="_blank" rel="noreferrer">
          <RowText title={title}>
            {STATES[state]} · into {base}
            {review === "approved" && " · approved"} · see it on {new URL(url).host}
          </RowText>
          <Icon name="next" />
        </a>
      </div>
      {obstacle && <p class="notice notice-warning">{obstacle}</p>}
      <h3 class="caption">{checks.length > 0 ? count(checks.length, "check") : "No checks"}</h3>
      <ul class="group" aria-label="Checks">
        {checks.map((check) => (
          <CheckRow key={check.id} check={check} {...props} />
        ))}
      </ul>
      <h3 class="caption">{comments.length > 0 ? count(comments.length, "comment") : "No open comments"}</h3>
      <ul class="group" aria-label="Comments">
        {comments.map((comment) => (
          <CommentRow key={comment.id} comment={comment} {...props} />
        ))}
      </ul>
    </>
  );
}

function CheckRow({ conversation, pullRequest, check }: Props & { check: Check }): VNode {
  const relay = useRelay();
  const { id, name, state, url } = check;

  async function write(): Promise<string> {
    const input = { params: { id: conversation.id }, query: { check: id } };
    const { log } = await relay.call("GET /api/conversations/:id/pull-request/log", input);
    return aboutCheck(pullRequest, check, log);
  }

  return (
    <li class={`row wraps check-${state}`}>
      {state === "running" ? <Spinner /> : <Icon name={state === "failed" ? "close" : "check"} />}
      <a class="check-name" href={url} target="_blank" rel="noreferrer">
        <RowText title={name}>{state}</RowText>
      </a>
      {state === "failed" && <SendToAgent conversation={conversation} id={id} about={name} write={write} />}
    </li>
  );
}

/** As plain text, so that nothing which the agent would be sent is hidden from the owner. */
function CommentRow({ conversation, pullRequest, comment }: Props & { comment: ReviewComment }): VNode {
  const { id, posts } = comment;
  const place = placeOf(comment);
  return (
    <li class="review-comment">
      {posts.map(({ author, text }) => (
        <p key={author + text} class="as-typed" dir="auto">
          <b>{author}</b> {revealInvisible(text.replaceAll("\r\n", "\n"))}
        </p>
      ))}
      <div class="row wraps">
        <small class="row-text">{place && <code>{place}</code>}</small>
        <SendToAgent
          conversation={conversation}
          id={`${id}/${posts.length}`}
          about={`the comment ${place ? `on ${place}` : `of ${posts[0]?.author}`}`}
          write={async () => aboutComment(pullRequest, comment)}
        />
      </div>
    </li>
  );
}

interface SendProps {
  conversation: Conversation;
  /** This device remembers what it has sent. */
  id: string;
  about: string;
  write(): Promise<string>;
}

function SendToAgent({ conversation, id, about, write }: SendProps): VNode | null {
  const relay = useRelay();
  const action = useAction();
  const key = draftKey(conversation.id, "sent");
  const sent = (): string[] => relay.drafts.read(key) ?? [];
  const label = sent().includes(id) ? "Sent · send again" : "Send to agent";

  async function send(): Promise<void> {
    await sendMessage(relay, conversation, { text: await write(), delivery: "queue" });
    relay.drafts.write(key, [...sent(), id].slice(-REMEMBERED_SENDS));
  }

  if (conversation.attached) return null;
  return (
    <>
      <button
        type="button"
        class="button plain"
        aria-label={`${label}: ${about}`}
        disabled={action.busy}
        onClick={() => action.run(send)}
      >
        {action.busy && <Spinner />} {label}
      </button>
      <Problem>{action.problem}</Problem>
    </>
  );
}
