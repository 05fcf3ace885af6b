import type { VNode } from "preact";
import { type PromptStatus, RESENDABLE } from "../../../../shared/conversations/items.ts";
import { useRelay } from "../../../relay/relay.ts";
import { Bubble } from "../bubble.tsx";
import { sendMessage } from "../send-message.ts";
import type { ItemProps } from "./props.ts";

const notes: Partial<Record<PromptStatus, string>> = {
  steered: "Steered into the turn",
  stopped: "Stopped before it was answered",
  unsent: "The agent did not get this",
  unknown: "The agent may not have got this",
  resent: "Sent again below",
};

export function Prompt({ item, conversationId }: ItemProps<"user">): VNode {
  const relay = useRelay();
  const { id, text, status, attachments, origin } = item;
  const isBeingResent = (): boolean =>
    relay.outbox.entriesOf("message", conversationId).some(({ message }) => message.resends === id);

  async function resend(): Promise<void> {
    const conversation = relay.overview.conversations.peek().get(conversationId);
    if (conversation && !isBeingResent())
      await sendMessage(relay, conversation, { text, resends: id }, attachments);
  }

  // Sending an agent's words again would make them the owner's.
  const unanswered = !origin && RESENDABLE.includes(status) && !isBeingResent();
  return (
    <Bubble
      conversationId={conversationId}
      text={text}
      attachments={attachments}
      origin={origin}
      note={notes[status]}
      action={unanswered ? { label: "Resend", run: resend } : undefined}
    />
  );
}
