import type { VNode } from "preact";
import type { Answer, SettledCard } from "../../../shared/cards/cards.ts";
import { inBackground } from "../../relay/background.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { useResource } from "../../ui/resource.tsx";
import { questionOf } from "./answering.ts";
import { Setback, Unsent } from "./unsent.tsx";

/**
 * What became of answers and words whose cards have gone. It belongs where coming and going moves no card:
 * above them in a transcript, which hangs from its end, and below the page on other screens.
 */
export function Outcomes({ conversationId }: { conversationId?: string }): VNode {
  const relay = useRelay();
  const received = relay.receipts.shown.value.filter(
    (card) => !conversationId || card.conversationId === conversationId,
  );
  const lost = relay.outbox
    .entriesOf("answer", conversationId)
    .filter((entry) => entry.refusal && !relay.overview.cards.value.some((card) => card.id === entry.cardId));
  return (
    <div class="outcomes" role="status">
      <Unsent conversationId={conversationId} />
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
  const relay = useRelay();
  const { attached, turn, state } = relay.overview.conversations.value.get(card.conversationId) ?? {};
  const goesOn = attached || (state === "working" && !turn?.stopping);
  return (
    <div class="outcome received">
      <Icon name="check" />
      <div>
        <p>Answer received: {card.answer}</p>
        <small>
          {card.delivery === "pending" ? "Passing it to the agent…" : goesOn && "Agent continuing…"}
        </small>
      </div>
    </div>
  );
}

function Undelivered({ card }: { card: SettledCard }): VNode {
  const relay = useRelay();
  return (
    <Setback
      title={`The agent did not get your answer: ${card.answer}`}
      onDismiss={() => relay.receipts.dismiss(card)}
    >
      {card.reason} It had asked: {questionOf(card)}
    </Setback>
  );
}

function Lost({ entry }: { entry: OutboxEntryOf<"answer"> }): VNode {
  const relay = useRelay();
  const { answer, question, takenBack, unsent } = entry;
  if (takenBack && !unsent) return <TakenBackLate entry={entry} />;
  return (
    <Setback title={whatWon(entry)} words={answer.text} onDismiss={() => dismiss(relay, entry)}>
      Your answer ({summary(answer)}) was not used. The question was: {question}
    </Setback>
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
    <Setback
      title={card ? title : (refusal?.message ?? "")}
      words={answer.text}
      onDismiss={() => dismiss(relay, entry)}
    >
      You answered ({summary(answer)}) to: {question}
    </Setback>
  );
}

function dismiss(relay: Relay, entry: OutboxEntryOf<"answer">): void {
  inBackground("dismiss an answer", relay.outbox.discard(entry));
}

function whatWon({ refusal }: OutboxEntryOf<"answer">): string {
  const card = refusal?.card;
  if (!card) return refusal?.message ?? "";
  if (card.status === "answered")
    return `Already answered by ${card.answeredBy ?? "another device"}: ${card.answer}`;
  return card.status === "expired" ? "The card had expired." : `The card had closed. ${card.reason ?? ""}`;
}

function summary({ choices = [], values = {}, decline }: Answer): string {
  const parts = [...choices, ...Object.values(values)].filter((part) => part !== "");
  return decline ? "Decline" : parts.join(", ") || "in your own words";
}
