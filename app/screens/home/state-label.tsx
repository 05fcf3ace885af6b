import type { VNode } from "preact";
import type { Conversation, ConversationState } from "../../../shared/conversations/conversations.ts";

export const stateWords: Record<ConversationState, string> = {
  idle: "Idle",
  working: "Working",
  waiting: "Waiting for you",
  failed: "Failed",
};

export function StateLabel({ conversation }: { conversation: Conversation }): VNode {
  const { state, turn } = conversation;
  const looks = state === "working" && (turn?.retrying || turn?.stalled) ? "failed" : state;
  return <span class={`state state-${looks}`}>{stateInWords(conversation)}</span>;
}

/** Whether its label would say more than "Idle". */
export function hasStateToShow({ state, archived, lent, pausedUntil, hold }: Conversation): boolean {
  return state !== "idle" || archived || lent || pausedUntil !== undefined || hold !== undefined;
}

function stateInWords({ state, archived, lent, pausedUntil, hold, turn, terminal }: Conversation): string {
  if (archived) return "Archived";
  if (state === "waiting") return terminal?.state === state ? "Waiting at the desk" : stateWords.waiting;
  if (lent) return state === "idle" ? "In a terminal" : `${stateWords[state]} in a terminal`;
  if (pausedUntil) return "Paused";
  if (hold && state === "idle") return "Queue held";
  if (turn?.retrying) return "Retrying";
  return turn?.stalled ? "Stalled?" : stateWords[state];
}
