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

export function Prompt({ item: { text, status, attachments }, conversationId }: ItemProps<"user">): VNode {
  const resend = {
    label: "Resend",
    run: () => sendMessage(conversationId, { text }, attachments),
  };
  const unanswered = status === "stopped" || status === "unknown";
  return (
    <Bubble
      conversationId={conversationId}
      text={text}
      attachments={attachments}
      note={notes[status]}
      action={unanswered ? resend : undefined}
    />
  );
}
