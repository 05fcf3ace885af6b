// What the owner wrote or attached, and whose card or conversation has gone or has refused it.
import type { VNode } from "preact";
import { conversationPath } from "../../../shared/sync/push.ts";
import { inBackground } from "../../relay/background.ts";
import { cardDraft, unsentWords, writeCardDraft } from "../../relay/card-drafts.ts";
import { draftKeys, MESSAGE_DRAFT, writeDraft } from "../../relay/drafts.ts";
import { discard } from "../../relay/outbox.ts";
import type { EntryOf } from "../../relay/outbox-format.ts";
import { closedCardsWithDrafts, conversations, known } from "../../relay/overview.ts";
import { isRefusal } from "../../relay/request.ts";
import { entriesOf } from "../../relay/sending.ts";
import { call } from "../../relay/session.ts";
import { useResource } from "../../ui/resource.tsx";
import { messageDraft, takeBack } from "../conversation/message-draft.ts";
import { dropUpload, type Upload, uploads } from "../media/uploads.ts";
import { Setback } from "./setback.tsx";

/** An open conversation shows its own messages and files, so with `conversationId` only replies to cards are left. */
export function Unsent({ conversationId }: { conversationId?: string }): VNode | null {
  if (!known.value) return null;
  const replies = closedCardsWithDrafts()
    .filter((id) => !conversationId || cardDraft(id).conversationId === conversationId)
    .map((id) => <UnsentReply key={id} cardId={id} />);
  if (conversationId) return <>{replies}</>;

  const listed = conversations.value;
  const drafted = draftKeys(MESSAGE_DRAFT).map((key) => key.slice(MESSAGE_DRAFT.length));
  return (
    <>
      {replies}
      {entriesOf("message").map((entry) => entry.refusal && <RefusedMessage key={entry.id} entry={entry} />)}
      {drafted.map((id) => !listed.has(id) && <DraftIfDeleted key={id} conversationId={id} />)}
      {uploads.value.map((upload) => upload.refusal.value && <RefusedFile key={upload.id} upload={upload} />)}
    </>
  );
}

function UnsentReply({ cardId }: { cardId: string }): VNode | null {
  const draft = cardDraft(cardId);
  const words = unsentWords(draft);
  if (!words) return null;
  const conversation = conversations.value.get(draft.conversationId ?? "");
  const dismiss = (): void => writeCardDraft(cardId, undefined);

  function reuse(conversationId: string): void {
    takeBack(conversationId, words);
    dismiss();
  }

  const action = conversation && !conversation.attached && (
    <a class="button plain" href={conversationPath(conversation.id)} onClick={() => reuse(conversation.id)}>
      Use as a message
    </a>
  );
  return (
    <Setback title="The card closed before you sent this" words={words} action={action} onDismiss={dismiss}>
      {draft.question && `It had asked: ${draft.question}`}
    </Setback>
  );
}

function RefusedMessage({ entry }: { entry: EntryOf<"message"> }): VNode {
  const conversation = conversations.value.get(entry.conversationId);
  const action = conversation && (
    <a class="button plain" href={conversationPath(conversation.id)}>
      Open
    </a>
  );
  return (
    <Setback
      title={
        conversation ? `Your message to “${conversation.title}” was not sent` : "Your message was not sent"
      }
      words={withFileNames(entry.message.text, entry.attachments)}
      action={action}
      onDismiss={() => inBackground("dismiss a message", discard(entry))}
    >
      {entry.refusal?.message}
    </Setback>
  );
}

/** A conversation that is not listed may only be old or archived, so the relay is asked. */
function DraftIfDeleted({ conversationId: id }: { conversationId: string }): VNode | null {
  const isDeleted = useResource(() =>
    call("GET /api/conversations/:id", { params: { id } }).then(
      () => false,
      (error: unknown) => isRefusal(error, "not_found"),
    ),
  );
  const { text, attachments } = messageDraft(id);
  const words = withFileNames(text, attachments);
  if (!isDeleted.value || !words) return null;
  return (
    <Setback
      title="Your draft was not sent"
      words={words}
      onDismiss={() => writeDraft(MESSAGE_DRAFT + id, undefined)}
    >
      Its conversation no longer exists.
    </Setback>
  );
}

/** A photo taken from the app is in no gallery, so this may be its only copy. */
function RefusedFile({ upload }: { upload: Upload }): VNode {
  const { file, refusal } = upload;

  function save(): void {
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
  }

  const action = (
    <button type="button" class="button plain" onClick={save}>
      Save
    </button>
  );
  return (
    <Setback title={`${file.name} was not attached`} action={action} onDismiss={() => dropUpload(upload)}>
      {refusal.value}
    </Setback>
  );
}

function withFileNames(text = "", files: { name: string }[] = []): string {
  return [text.trim(), ...files.map(({ name }) => `[${name}]`)].filter(Boolean).join("\n");
}
