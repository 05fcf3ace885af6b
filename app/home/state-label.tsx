import type { VNode } from "preact";
import type { Conversation, ConversationState } from "../../shared/conversations.ts";

export const stateWords: Record<ConversationState, string> = {
  idle: "Idle",
  working: "Working",
  waiting: "Waiting for you",
  failed: "Failed",
};

export function StateLabel({ conversation }: { conversation: Conversation }): VNode {
  return <span class={`state state-${conversation.state}`}>{stateInWords(conversation)}</span>;
}

/** Whether its label would say more than "Idle". */
export function hasNews({ state, archived, lent, pausedUntil }: Conversation): boolean {
  return state !== "idle" || archived || lent || pausedUntil !== undefined;
}

function stateInWords({ state, archived, lent, pausedUntil, turn }: Conversation): string {
  if (archived) return "Archived";
  if (state === "waiting") return stateWords.waiting;
  if (lent) return "In a terminal";
  if (pausedUntil) return "Paused";
  return turn?.stalled ? "Stalled?" : stateWords[state];
}
