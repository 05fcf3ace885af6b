import type { VNode } from "preact";
import type { PromptStatus } from "../../../shared/items.ts";
import { Bubble } from "../bubble.tsx";
import { sendMessage } from "../send-message.ts";
import type { ItemProps } from "./props.ts";

const notes: Partial<Record<PromptStatus, string>> = {
  steered: "Steered into the turn",
  stopped: "Stopped before it was answered",
  unknown: "The agent may not have got this",
};

export function Prompt({
  item: { text, status, attachments, origin },
  conversationId,
}: ItemProps<"user">): VNode {
  const resend = {
    label: "Resend",
    run: () => sendMessage(conversationId, { text }, attachments),
  };
  // Sending an agent's words again would make them the owner's.
  const unanswered = !origin && (status === "stopped" || status === "unknown");
  return (
    <Bubble
      conversationId={conversationId}
      text={text}
      attachments={attachments}
      origin={origin}
      note={notes[status]}
      action={unanswered ? resend : undefined}
    />
  );
}
