// What the owner wrote or attached, and whose card or conversation has gone or has refused it.

import type { ComponentChildren, VNode } from "preact";
import { conversationPath } from "../../../shared/sync/push.ts";
import { inBackground } from "../../relay/background.ts";
import { isRefusal } from "../../relay/client.ts";
import { MESSAGE_DRAFT, unsentText } from "../../relay/drafts.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { useRelay } from "../../relay/relay.ts";
import type { Upload } from "../../relay/uploads.ts";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useResource } from "../../ui/resource.tsx";

/** An open conversation shows its own messages and files, so with `conversationId` only replies to cards are left. */
export function Unsent({ conversationId }: { conversationId?: string }): VNode | null {
  const relay = useRelay();
  if (!relay.overview.known.value) return null;
  const replies = relay.overview
    .closedCardsWithDrafts()
    .filter((id) => !conversationId || relay.drafts.card(id).conversationId === conversationId)
    .map((id) => <UnsentReply key={id} cardId={id} />);
  if (conversationId) return <>{replies}</>;

  const listed = relay.overview.conversations.value;
  const drafted = relay.drafts.keys(MESSAGE_DRAFT).map((key) => key.slice(MESSAGE_DRAFT.length));
  return (
    <>
      {replies}
      {relay.outbox
        .entriesOf("message")
        .map((entry) => entry.refusal && <RefusedMessage key={entry.id} entry={entry} />)}
      {drafted.map((id) => !listed.has(id) && <DraftIfDeleted key={id} conversationId={id} />)}
      {relay.uploads.all.value.map(
        (upload) => upload.refusal.value && <RefusedFile key={upload.id} upload={upload} />,
      )}
    </>
  );
}

function UnsentReply({ cardId }: { cardId: string }): VNode | null {
  const relay = useRelay();
  const draft = relay.drafts.card(cardId);
  const words = unsentText(draft);
  if (!words) return null;
  const conversation = relay.overview.conversations.value.get(draft.conversationId ?? "");
  const dismiss = (): void => relay.drafts.writeCard(cardId, undefined);

  function reuse(conversationId: string): void {
    relay.drafts.restoreMessage(conversationId, words);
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

function RefusedMessage({ entry }: { entry: OutboxEntryOf<"message"> }): VNode {
  const relay = useRelay();
  const conversation = relay.overview.conversations.value.get(entry.conversationId);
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
      onDismiss={() => inBackground("dismiss a message", relay.outbox.discard(entry))}
    >
      {entry.refusal?.message}
    </Setback>
  );
}

/** A conversation that is not listed may only be old or archived, so the relay is asked. */
function DraftIfDeleted({ conversationId: id }: { conversationId: string }): VNode | null {
  const relay = useRelay();
  const isDeleted = useResource(() =>
    relay.call("GET /api/conversations/:id", { params: { id } }).then(
      () => false,
      (error: unknown) => isRefusal(error, "not_found"),
    ),
  );
  const { text, attachments } = relay.drafts.message(id);
  const words = withFileNames(text, attachments);
  if (!isDeleted.value || !words) return null;
  return (
    <Setback
      title="Your draft was not sent"
      words={words}
      onDismiss={() => relay.drafts.write(MESSAGE_DRAFT + id, undefined)}
    >
      Its conversation no longer exists.
    </Setback>
  );
}

/** A photo taken from the app is in no gallery, so this may be its only copy. */
function RefusedFile({ upload }: { upload: Upload }): VNode {
  const relay = useRelay();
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
    <Setback
      title={`${file.name} was not attached`}
      action={action}
      onDismiss={() => relay.uploads.drop(upload)}
    >
      {refusal.value}
    </Setback>
  );
}

function withFileNames(text = "", files: { name: string }[] = []): string {
  return [text.trim(), ...files.map(({ name }) => `[${name}]`)].filter(Boolean).join("\n");
}

interface SetbackProps {
  title: string;
  /** What the owner wrote, which is nowhere else. */
  words?: string;
  action?: ComponentChildren;
  onDismiss(): void;
  children: ComponentChildren;
}

/** Says that something of the owner's did not reach the agent. It stays until it is dismissed. */
export function Setback({ title, words, action, onDismiss, children }: SetbackProps): VNode {
  return (
    <div class="outcome setback">
      <Icon name="alert" />
      <div>
        <p>{title}</p>
        <small>{children}</small>
        {words && (
          <blockquote class="as-typed" dir="auto">
            {words}
          </blockquote>
        )}
        <div>
          {words && <CopyButton text={() => words} />}
          {action}
        </div>
      </div>
      <button type="button" class="icon-button" aria-label="Dismiss" onClick={onDismiss}>
        <Icon name="close" />
      </button>
    </div>
  );
}
