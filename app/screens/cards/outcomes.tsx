import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { SettledCard } from "../../../shared/cards/cards.ts";
import { MESSAGE_DRAFT } from "../../relay/drafts.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { relays } from "../../relay/relays.ts";
import { Icon } from "../../ui/icon.tsx";
import { LoadFailed, lazy } from "../../ui/lazy.tsx";
import { On } from "../../ui/on-machine.tsx";
import { Answer } from "./agent-text.tsx";
import type { Failures } from "./failure-notices.tsx";

const FailureNotices = lazy<Failures>(
  async () => (await import("./failure-notices.tsx")).FailureNotices,
  (_, failed) => (failed ? <LoadFailed /> : null),
);

/**
 * What became of answers and messages once their cards have closed. Put it where a change of its height moves
 * no card: above the cards in a transcript, which is anchored at its end, and below the page on other screens.
 */
export function Outcomes({ conversationId }: { conversationId?: string }): VNode {
  return (
    <div class="outcomes" role="status">
      {relays.value.map((relay) => (
        <On key={relay} relay={relay}>
          <OwnOutcomes conversationId={conversationId} />
        </On>
      ))}
    </div>
  );
}

function OwnOutcomes({ conversationId }: { conversationId?: string }): VNode {
  const relay = useRelay();
  const receipts = relay.receipts.shown.value.filter(
    (card) => !conversationId || card.conversationId === conversationId,
  );
  const failures = findFailures(relay, receipts, conversationId);
  return (
    <>
      {Object.values(failures).some((found) => found.length > 0) && <FailureNotices {...failures} />}
      {receipts.map((card) => card.delivery !== "undeliverable" && <Received key={card.id} card={card} />)}
    </>
  );
}

/** An open conversation shows its own messages and files, so with `conversationId` only cards and answers are listed. */
function findFailures(
  { overview, drafts, outbox, uploads }: Relay,
  receipts: SettledCard[],
  conversationId?: string,
): Failures {
  const isOpen = (cardId: string): boolean => overview.cards.value.some(({ id }) => id === cardId);
  const closed = overview.known.value ? overview.closedCardsWithDrafts() : [];
  const listsAll = overview.known.value && !conversationId;
  const drafted = listsAll
    ? [...new Set(drafts.keys(MESSAGE_DRAFT).map((key) => key.split(":")[1] ?? ""))]
    : [];
  return {
    cardIds: closed.filter((id) => !conversationId || drafts.card(id).conversationId === conversationId),
    messages: outbox.entriesOf("message").filter(({ refusal }) => listsAll && refusal),
    conversationIds: drafted.filter((id) => !overview.conversations.value.has(id) && !outbox.isUnmade(id)),
    files: uploads.all.value.filter(({ refusal }) => listsAll && refusal.value),
    answers: outbox
      .entriesOf("answer", conversationId)
      .filter(({ refusal, cardId }) => refusal && !isOpen(cardId)),
    undelivered: receipts.filter(({ delivery }) => delivery === "undeliverable"),
  };
}

function Received({ card }: { card: SettledCard }): VNode {
  const relay = useRelay();
  const { attached, terminal, turn } = relay.overview.conversations.value.get(card.conversationId) ?? {};
  // The turn that took the answer. A later one is other work.
  const taker = useRef<string>(undefined);
  if (card.delivery !== "pending") taker.current ??= turn?.id ?? "";
  const goesOn =
    attached || terminal?.state === "working" || (turn && turn.id === taker.current && !turn.stopping);
  return (
    <div class="outcome received">
      <Icon name="check" />
      <div>
        <p>
          Answer received: <Answer card={card} />
        </p>
        <small>
          {card.delivery === "pending" ? "Passing it to the agent…" : goesOn && "Agent continuing…"}
        </small>
      </div>
    </div>
  );
}
