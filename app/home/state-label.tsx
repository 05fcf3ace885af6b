import type { VNode } from "preact";
import type { Conversation, ConversationState } from "../../shared/conversations.ts";

export const stateWords: Record<ConversationState, string> = {
  idle: "Idle",
  working: "Working",
  waiting: "Waiting for you",
  failed: "Failed",
};

export function StateLabel({ conversation: { state, archived } }: { conversation: Conversation }): VNode {
  return <span class={`state state-${state}`}>{archived ? "Archived" : stateWords[state]}</span>;
}
