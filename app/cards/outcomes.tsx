import type { ComponentChildren, VNode } from "preact";
import type { Answer, SettledCard } from "../../shared/cards.ts";
import { inBackground } from "../sync/background.ts";
import { discard } from "../sync/outbox.ts";
import type { EntryOf } from "../sync/outbox-format.ts";
import { cards } from "../sync/overview.ts";
import { dismissReceipt, receipts } from "../sync/receipts.ts";
import { entriesOf } from "../sync/sending.ts";
import { Icon } from "../ui/icon.tsx";

/**
 * What became of answers whose cards have gone. It belongs where coming and going moves no card:
 * above them in a transcript, which hangs from its end, and below the page on other screens.
 */
export function Outcomes({ conversationId }: { conversationId?: string }): VNode {
  const received = receipts.value.filter((card) => !conversationId || card.conversationId === conversationId);
  const lost = entriesOf("answer", conversationId).filter(
    (entry) => entry.refusal && !cards.value.some((card) => card.id === entry.cardId),
  );
  return (
    <div class="outcomes" role="status">
      {lost.map((entry) => (
        <Lost key={entry.id} entry={entry} />
      ))}
      {received.map((card) =>
        card.delivery === "undeliverable" ? (
          <Undelivered key={card.id} card={card} />
        ) : (
          <Received key={card.id} card={card} />
        ),
      )}
    </div>
  );
}

function Received({ card }: { card: SettledCard }): VNode {
  return (
    <div class="outcome received">
      <Icon name="check" />
      <div>
        <p>Answer received: {card.answer}</p>
        <small>{card.delivery === "pending" ? "Passing it to the agent…" : "Agent continuing…"}</small>
      </div>
    </div>
  );
}

function Undelivered({ card }: { card: SettledCard }): VNode {
  return (
    <Setback
      title={`The agent did not get your answer: ${card.answer}`}
      onDismiss={() => dismissReceipt(card)}
    >
      {card.reason} It had asked: {card.question}
    </Setback>
  );
}

function Lost({ entry }: { entry: EntryOf<"answer"> }): VNode {
  return (
    <Setback title={whatWon(entry)} onDismiss={() => inBackground("dismiss an answer", discard(entry))}>
      Your answer ({summary(entry.answer)}) was not used. The question was: {entry.question}
    </Setback>
  );
}

function whatWon({ refusal }: EntryOf<"answer">): string {
  const card = refusal?.card;
  if (!card) return refusal?.message ?? "";
  if (card.status === "answered")
    return `Already answered by ${card.answeredBy ?? "another device"}: ${card.answer}`;
  return card.status === "expired" ? "The card had expired." : `The card had closed. ${card.reason ?? ""}`;
}

function summary({ choices = [], text, values = {} }: Answer): string {
  return [...choices, text ?? "", ...Object.values(values)].filter((part) => part !== "").join(", ");
}

function Setback({
  title,
  onDismiss,
  children,
}: {
  title: string;
  onDismiss(): void;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="outcome setback">
      <Icon name="alert" />
      <div>
        <p>{title}</p>
        <small>{children}</small>
      </div>
      <button type="button" class="icon-button" aria-label="Dismiss" onClick={onDismiss}>
        <Icon name="close" />
      </button>
    </div>
  );
}
