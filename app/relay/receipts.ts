// The short "Answer received" notes for answers given on this device, and the notes of failed deliveries.
import { signal } from "@preact/signals";
import type { SettledCard } from "../../shared/cards/cards.ts";

const SHOWN_MS = 5000;

export type Receipts = ReturnType<typeof createReceipts>;

export function createReceipts() {
  const shown = signal<SettledCard[]>([]);

  /** The `id` of each answer that this device has sent or is sending. */
  const ownAnswers = new Set<string>();

  /** The last known state of each card answered here. An HTTP reply may arrive after newer events, and must not undo them. */
  const latest = new Map<string, SettledCard>();

  /** An answer that could not be delivered is shown on every device, until it is dismissed. */
  function noteSettled(card: SettledCard): void {
    const undeliverable = card.delivery === "undeliverable";
    const earlier = latest.get(card.id);
    if (!undeliverable && !earlier && !ownAnswers.has(card.answerId ?? "")) {
      dismissOutdatedBy(card);
      return;
    }
    if (earlier && (earlier.delivery === card.delivery || card.delivery === "pending")) return;

    latest.set(card.id, card);
    const others = shown.value.filter((receipt) => receipt.id !== card.id);
    // Only the newest receipt is kept, or a run of answers would fill the screen.
    shown.value = [...others.filter((receipt) => receipt.delivery === "undeliverable"), card];
    if (!undeliverable) setTimeout(() => dismiss(card), SHOWN_MS);
  }

  /** Below a later card that another device settled, a receipt would read as that card's answer. */
  function dismissOutdatedBy({ conversationId, settledAt }: SettledCard): void {
    shown.value = shown.value.filter(
      (receipt) =>
        receipt.conversationId !== conversationId ||
        receipt.settledAt >= settledAt ||
        receipt.delivery === "undeliverable",
    );
  }

  function dismiss(card: SettledCard): void {
    shown.value = shown.value.filter((receipt) => receipt !== card);
  }

  return { shown, ownAnswers, noteSettled, dismiss };
}
