// What became of the answers given here, for as long as that is news.
import { signal } from "@preact/signals";
import type { SettledCard } from "../../shared/cards/cards.ts";

const SHOWN_MS = 5000;

export const receipts = signal<SettledCard[]>([]);

/** The `id` of each answer that this device has sent or is sending. */
export const ownAnswers = new Set<string>();

/** The latest news of each own answer. A command's reply may arrive after the events that it caused. */
const latest = new Map<string, SettledCard>();

/** An answer that could not be delivered is shown on every device, until it is dismissed. */
export function noteSettled(card: SettledCard): void {
  const undeliverable = card.delivery === "undeliverable";
  const earlier = latest.get(card.id);
  if (!undeliverable && !earlier && !ownAnswers.has(card.answerId ?? "")) {
    dismissOutdatedBy(card);
    return;
  }
  if (earlier && (earlier.delivery === card.delivery || card.delivery === "pending")) return;

  latest.set(card.id, card);
  const others = receipts.value.filter((receipt) => receipt.id !== card.id);
  // A long run of answers would otherwise pile up its receipts.
  receipts.value = [...others.filter((receipt) => receipt.delivery === "undeliverable"), card];
  if (!undeliverable) setTimeout(() => dismissReceipt(card), SHOWN_MS);
}

/** Below a later card that another device settled, a receipt would read as that card's answer. */
function dismissOutdatedBy({ conversationId, settledAt }: SettledCard): void {
  receipts.value = receipts.value.filter(
    (receipt) =>
      receipt.conversationId !== conversationId ||
      receipt.settledAt >= settledAt ||
      receipt.delivery === "undeliverable",
  );
}

export function dismissReceipt(card: SettledCard): void {
  receipts.value = receipts.value.filter((receipt) => receipt !== card);
}
