import type { Conversation, NewMessage } from "../../../shared/conversations/conversations.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import { newId } from "../../relay/id.ts";
import { discard } from "../../relay/outbox.ts";
import type { EntryOf } from "../../relay/outbox-format.ts";
import { send } from "../../relay/sending.ts";
import { takeBack } from "./message-draft.ts";
import { shownSettings } from "./settings.ts";

/** Resolves once the message is in the outbox. */
export function sendMessage(
  conversation: Conversation,
  content: Pick<NewMessage, "text" | "delivery" | "resends">,
  attachments: Attachment[] = [],
): Promise<void> {
  const ids = attachments.length > 0 ? attachments.map(({ id }) => id) : undefined;
  const shown = { shownMode: shownSettings(conversation).mode, passesHold: conversation.hold && true };
  return send({
    type: "message",
    id: newId(),
    conversationId: conversation.id,
    message: { ...content, ...shown, attachments: ids },
    attachments,
  });
}

/** Returns a message from the outbox to the box, unless the relay has taken it meanwhile. */
export async function unsend(entry: EntryOf<"message">): Promise<void> {
  if (await discard(entry)) takeBack(entry.conversationId, entry.message.text, entry.attachments);
}
