// Writing a comment, and sending them all.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../../shared/text/count.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { useLocation } from "../../ui/location.ts";
import { Sheet } from "../../ui/sheet.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { sendMessage } from "../conversation/outbox-commands.ts";
import { showChat } from "../conversation/tabs.tsx";
import {
  type Comment,
  commentsOf,
  inFileOrder,
  placeOf,
  removeComment,
  reviewMessage,
  saveComment,
  writeComments,
} from "./comments.ts";

interface SheetProps {
  conversationId: string;
  comment: Comment;
  onClose(): void;
}

/** Each keystroke is saved, so however the sheet is left, the comment is in the review. */
export function CommentSheet({ conversationId, comment, onClose }: SheetProps): VNode {
  const { drafts } = useRelay();
  const body = useRef<HTMLDivElement>(null);
  const [text, setText] = useState(comment.text);
  useLayoutEffect(() => body.current?.querySelector("textarea")?.focus(), []);

  function save(typed: string): void {
    setText(typed);
    if (typed.trim()) saveComment(drafts, conversationId, { ...comment, text: typed });
    else removeComment(drafts, conversationId, comment);
  }

  function remove(): void {
    save("");
    onClose();
  }

  return (
    <Sheet title={placeOf(comment)} onClose={onClose}>
      <div ref={body} class="stack">
        <Quote comment={comment} />
        <TextBox
          label="Comment"
          placeholder="What should change?"
          value={text}
          onInput={save}
          onSend={onClose}
        />
        <div class="review-buttons">
          {comment.text && (
            <button type="button" class="button" onClick={remove}>
              Remove
            </button>
          )}
          <button type="button" class="button primary" disabled={!text.trim()} onClick={onClose}>
            {comment.text ? "Done" : "Add to review"}
          </button>
        </div>
      </div>
    </Sheet>
  );
}

function Quote({ comment: { line } }: { comment: Comment }): VNode | null {
  if (!line) return null;
  return (
    <code class={`quoted-line ${line.isRemoved ? "removed" : ""}`}>
      {revealInvisible(line.text.trim()) || " "}
    </code>
  );
}

interface CommentProps {
  comment: Comment;
  /** It is not drawn beneath its line, so it says which that is. */
  isApart?: boolean;
  onEdit(comment: Comment): void;
}

export function CommentView({ comment, isApart, onEdit }: CommentProps): VNode {
  return (
    <button type="button" class="comment" onClick={() => onEdit(comment)}>
      <small>{isApart ? placeOf(comment) : "Not sent yet"}</small>
      {isApart && <Quote comment={comment} />}
      <span dir="auto">{comment.text}</span>
    </button>
  );
}

/** For a screen's dock. Undefined unless comments wait to be sent. */
export function pendingReview(relay: Relay, conversationId: string): VNode | undefined {
  const comments = commentsOf(relay.drafts, conversationId);
  return comments.length > 0 ? <ReviewBar conversationId={conversationId} comments={comments} /> : undefined;
}

function ReviewBar({ conversationId: id, comments }: { conversationId: string; comments: Comment[] }): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const sending = useAction();
  const [isListed, setIsListed] = useState(false);
  const listed = relay.overview.conversations.value.get(id);

  async function send(): Promise<void> {
    const conversation = listed ?? (await relay.call("GET /api/conversations/:id", { params: { id } }));
    // Read again: a second tap can come before the page is redrawn, and must not send them twice.
    const all = commentsOf(relay.drafts, id);
    if (all.length === 0) return;
    const text = reviewMessage(all);
    writeComments(relay.drafts, id, []);
    showChat(id, route);
    // This bar has gone by now. If the outbox fails, the review waits in the message box.
    await sendMessage(relay, conversation, { text, delivery: "queue" }).catch((error: unknown) => {
      relay.drafts.restoreMessage(id, text);
      reportError(error);
    });
  }

  return (
    <div class="stack review-bar">
      <Problem>{sending.problem}</Problem>
      <div class="review-buttons">
        <button type="button" class="button" onClick={() => setIsListed(true)}>
          {count(comments.length, "comment")}
        </button>
        {listed?.attached ? (
          <CopyButton label="Copy review" look="primary" text={() => reviewMessage(comments)} />
        ) : (
          <button type="button" class="button primary" onClick={() => sending.run(send)}>
            Send review
          </button>
        )}
      </div>
      {isListed && <ReviewSheet conversationId={id} comments={comments} onClose={() => setIsListed(false)} />}
    </div>
  );
}

/** Every comment, also those whose line or file is no longer shown anywhere. */
function ReviewSheet({
  conversationId,
  comments,
  onClose,
}: Omit<SheetProps, "comment"> & { comments: Comment[] }): VNode {
  const { drafts } = useRelay();
  return (
    <Sheet title="Your review" onClose={onClose}>
      {inFileOrder(comments).map((comment) => (
        <div key={comment.id} class="stack listed-comment">
          <div class="changes-summary">
            <b class="row-text">{placeOf(comment)}</b>
            <button
              type="button"
              class="button plain"
              onClick={() => removeComment(drafts, conversationId, comment)}
            >
              Remove
            </button>
          </div>
          <Quote comment={comment} />
          <TextBox
            label={`Comment on ${placeOf(comment)}`}
            placeholder="What should change?"
            value={comment.text}
            onInput={(text) => saveComment(drafts, conversationId, { ...comment, text })}
          />
        </div>
      ))}
    </Sheet>
  );
}
