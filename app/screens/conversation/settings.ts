// A conversation's mode, model and effort. A change goes through the outbox, so it can be made offline.
import type { Conversation, TurnSettings } from "../../../shared/conversations/conversations.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { newId } from "../../relay/id.ts";
import type { OutboxEntry } from "../../relay/outbox-format.ts";
import { outbox, send } from "../../relay/sending.ts";

const NAMES = ["mode", "model", "effort"] as const;

/** As they will be once the relay has this device's changes. */
export function shownSettings({ id, mode, model, effort }: Conversation): TurnSettings & { mode: Mode } {
  const waiting = outbox.value.filter(({ conversationId, refusal }) => conversationId === id && !refusal);
  return Object.assign({ mode, model, effort }, ...waiting.map(settingsOf));
}

function settingsOf(entry: OutboxEntry): TurnSettings | undefined {
  if (entry.type === "answer") return entry.mode && { mode: entry.mode };
  return entry.type === "settings" ? entry.settings : undefined;
}

/** Whether the running turn has other settings than those shown. */
export function waitsForNextTurn(conversation: Conversation): boolean {
  const { turn } = conversation;
  const shown = shownSettings(conversation);
  return turn !== undefined && NAMES.some((name) => shown[name] !== turn[name]);
}

export function changeSettings(conversationId: string, settings: TurnSettings): Promise<void> {
  return send({ type: "settings", id: newId(), conversationId, settings });
}
