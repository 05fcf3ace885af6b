import type { Conversation, NewMessage } from "../../shared/conversations.ts";

export interface SendButton {
  label: "Send" | "Steer" | "Queue";
  delivery: NewMessage["delivery"];
  explanation?: string;
}

/** For `/preview`, which never reaches the agent. */
export const COMMAND_BUTTON: SendButton = {
  label: "Send",
  delivery: "queue",
  explanation: "/preview takes a port or a folder, “list” or “close”",
};

/** What sending a message would do just now. */
export function sendButton({ turn, state, canSteer }: Conversation): SendButton {
  if (!turn) return { label: "Send", delivery: "queue" };
  if (!canSteer || turn.stopping) {
    return { label: "Queue", delivery: "queue", explanation: "Will be sent when this turn ends" };
  }
  if (state === "waiting") {
    return { label: "Queue", delivery: "steer", explanation: "Will steer in after you answer the question" };
  }
  return { label: "Steer", delivery: "steer" };
}
