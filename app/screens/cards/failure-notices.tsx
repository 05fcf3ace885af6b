// Notices of what the owner wrote, attached or answered, and that did not reach the agent.

import type { ComponentChildren, VNode } from "preact";
import type { Answer, SettledCard } from "../../../shared/cards/cards.ts";
import { MAY_BE_UNREAD } from "../../../shared/cards/doubtful-delivery.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { inBackground } from "../../relay/background.ts";
import { isRefusal } from "../../relay/client.ts";
import { MESSAGE_DRAFT, REVIEW_DRAFT, unsentText } from "../../relay/drafts.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import type { Upload } from "../../relay/uploads.ts";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Download } from "../../ui/download.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useResource } from "../../ui/resource.tsx";
import { questionOf } from "./answering.ts";

export interface Failures {
  /** Closed cards that still have a draft. */
  cardIds: string[];
  messages: OutboxEntryOf<"message">[];
  /** Conversations that have a draft and are not listed, so may have been deleted. */
  conversationIds: string[];
  files: Upload[];
  answers: OutboxEntryOf<"answer">[];
  undelivered: SettledCard[];
}

export function FailureNotices({
  cardIds,
  messages,
  conversationIds,
  files,
  answers,
  undelivered,
}: Failures): VNode {
  return (
    <>
      {cardIds.map((id) => (
        <UnsentReply key={id} cardId={id} />
      ))}
      {messages.map((entry) => (
        <RefusedMessage key={entry.id} entry={entry} />
      ))}
      {conversationIds.map((id) => (
        <DraftIfDeleted key={id} conversationId={id} />
      ))}
      {files.map((upload) => (
        <RefusedFile key={upload.id} upload={upload} />
      ))}
      {answers.map((entry) => (
        <UnusedAnswer key={entry.id} entry={entry} />
      ))}
      {undelivered.map((card) => (
        <Undelivered key={card.id} card={card} />
      ))}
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
    <FailureNotice
      title="The card closed before you sent this"
      words={words}
      action={action}
      onDismiss={dismiss}
    >
      {draft.question && `It had asked: ${draft.question}`}
    </FailureNotice>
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
    <FailureNotice
      title={
        conversation ? `Your message to “${conversation.title}” was not sent` : "Your message was not sent"
      }
      words={withFileNames(entry.message.text, entry.attachments)}
      action={action}
      onDismiss={() => inBackground("dismiss a message", relay.outbox.discard(entry))}
    >
      {entry.refusal?.message}
    </FailureNotice>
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
  const comments = relay.drafts.read<{ text: string }[]>(MESSAGE_DRAFT + id + REVIEW_DRAFT) ?? [];
  const words = [withFileNames(text, attachments), ...comments.map((each) => each.text)]
    .filter(Boolean)
    .join("\n\n");
  if (!isDeleted.value || !words) return null;
  return (
    <FailureNotice
      title="Your draft was not sent"
      words={words}
      onDismiss={() => relay.drafts.clear(MESSAGE_DRAFT + id)}
    >
      Its conversation no longer exists.
    </FailureNotice>
  );
}

/** A photo taken from the app is in no gallery, so this may be its only copy. */
function RefusedFile({ upload }: { upload: Upload }): VNode {
  const relay = useRelay();
  const { file, refusal } = upload;

  const action = (
    <Download class="button plain" name={file.name} from={file}>
      Save
    </Download>
  );
  return (
    <FailureNotice
      title={`${file.name} was not attached`}
      action={action}
      onDismiss={() => relay.uploads.drop(upload)}
    >
      {refusal.value}
    </FailureNotice>
  );
}

function withFileNames(text = "", files: { name: string }[] = []): string {
  return [text.trim(), ...files.map(({ name }) => `[${name}]`)].filter(Boolean).join("\n");
}

function Undelivered({ card }: { card: SettledCard }): VNode {
  const relay = useRelay();
  const missed = card.reason === MAY_BE_UNREAD ? "may not have got" : "did not get";
  return (
    <FailureNotice
      title={`The agent ${missed} your answer: ${card.inWords ?? card.answer}`}
      onDismiss={() => relay.receipts.dismiss(card)}
    >
      {card.reason} It had asked: {questionOf(card)}
    </FailureNotice>
  );
}

function UnusedAnswer({ entry }: { entry: OutboxEntryOf<"answer"> }): VNode {
  const relay = useRelay();
  const { answer, question, takenBack, unsent } = entry;
  if (takenBack && !unsent) return <TakenBackLate entry={entry} />;
  return (
    <FailureNotice title={whyUnused(entry)} words={answer.text} onDismiss={() => dismiss(relay, entry)}>
      Your answer ({summary(answer)}) was not used. The question was: {question}
    </FailureNotice>
  );
}

/** A request had left before the answer was taken back, so only the relay knows whether it counted. */
function TakenBackLate({ entry }: { entry: OutboxEntryOf<"answer"> }): VNode {
  const relay = useRelay();
  const { id, cardId, answer, question, refusal } = entry;
  const card = useResource(() => relay.call("GET /api/cards/:id", { params: { id: cardId } })).value;
  const counted = card && "status" in card && card.answerId === id;
  const title = counted
    ? "Too late to take back: the relay had your answer."
    : "Your answer was taken back in time.";
  return (
    <FailureNotice
      title={card ? title : (refusal?.message ?? "")}
      words={answer.text}
      onDismiss={() => dismiss(relay, entry)}
    >
      You answered ({summary(answer)}) to: {question}
    </FailureNotice>
  );
}

function dismiss(relay: Relay, entry: OutboxEntryOf<"answer">): void {
  inBackground("dismiss an answer", relay.outbox.discard(entry));
}

function whyUnused({ refusal }: OutboxEntryOf<"answer">): string {
  const card = refusal?.card;
  if (!card) return refusal?.message ?? "";
  if (card.status === "answered")
    return `Already answered by ${card.answeredBy ?? "another device"}: ${card.inWords ?? card.answer}`;
  return card.status === "expired" ? "The card had expired." : `The card had closed. ${card.reason ?? ""}`;
}

function summary({ choices = [], values = {}, decline, rule }: Answer): string {
  if (rule) return `Always allow ${rule.trim().split("\n").join(" and ")}`;
  const parts = [...choices, ...Object.values(values)].filter((part) => part !== "");
  return decline ? "Decline" : parts.join(", ") || "in your own words";
}

interface FailureNoticeProps {
  title: string;
  /** What the owner wrote. This may be the only copy, so it can be copied from here. */
  words?: string;
  action?: ComponentChildren;
  onDismiss(): void;
  children: ComponentChildren;
}

/** Says that something of the owner's did not reach the agent. It stays until it is dismissed. */
export function FailureNotice({ title, words, action, onDismiss, children }: FailureNoticeProps): VNode {
  return (
    <div class="outcome failure-notice">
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
