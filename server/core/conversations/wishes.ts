// A command may reach the relay long after it was tapped. It must not undo what another device has chosen since.

import { isFreer, type Mode } from "../../../shared/conversations/modes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Answerer } from "../cards/card-table.ts";
import type { Parts } from "./parts.ts";
import { mustFind } from "./summary.ts";

/** A choice of mode, or a wish for work: a message, or letting the queue go on. */
type Kind = "mode" | "work";

export function noteWish(
  { store, events }: Parts,
  conversationId: string,
  kind: Kind,
  sender: Answerer,
): void {
  store.run(
    "INSERT OR REPLACE INTO latest_wishes VALUES (?, ?, ?, ?)",
    ...[conversationId, kind, sender.id ?? "", events.latest()],
  );
}

/** Whether another sender has made such a wish, which this one had not seen. Its own arrive in order. */
export function isOvertaken(
  { store }: Parts,
  conversationId: string,
  kind: Kind,
  { id, seen }: Answerer,
): boolean {
  const later =
    "SELECT 1 FROM latest_wishes WHERE conversation_id = ? AND kind = ? AND sender != ? AND cursor >= ?";
  return seen !== undefined && Boolean(store.get(later, conversationId, kind, id ?? "", seen));
}

/** Notes a choice of mode. One that has been overtaken may only narrow. */
export function chooseMode(parts: Parts, conversationId: string, mode: Mode, sender: Answerer): void {
  const present = mustFind(parts, conversationId).mode;
  if (!isOvertaken(parts, conversationId, "mode", sender)) noteWish(parts, conversationId, "mode", sender);
  else if (isFreer(mode, present)) {
    throw new Refusal(
      "conflict",
      `Another device chose a mode before your choice arrived, so this stays in ${present} mode. Choose again to change that.`,
    );
  }
}
