import type { Conversation, NewMessage } from "../../../shared/conversations/conversations.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import { newId } from "../../relay/id.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import type { Relay } from "../../relay/relay.ts";
import { shownSettings } from "./settings.ts";

/** Resolves once the message is in the outbox. */
export function sendMessage(
  relay: Relay,
  conversation: Conversation,
  content: Pick<NewMessage, "text" | "delivery" | "resends">,
  attachments: Attachment[] = [],
): Promise<void> {
  const ids = attachments.length > 0 ? attachments.map(({ id }) => id) : undefined;
  const shown = { shownMode: shownSettings(relay, conversation).mode, passesHold: conversation.hold && true };
  return relay.outbox.send({
    type: "message",
    id: newId(),
    conversationId: conversation.id,
    message: { ...content, ...shown, attachments: ids },
    attachments,
  });
}

/** Returns a message from the outbox to the box, unless the relay has taken it meanwhile. */
export async function unsend(relay: Relay, entry: OutboxEntryOf<"message">): Promise<void> {
  if (await relay.outbox.discard(entry))
    relay.drafts.restoreMessage(entry.conversationId, entry.message.text, entry.attachments);
}
