import type { NewMessage } from "../../shared/conversations.ts";
import type { Attachment } from "../../shared/files.ts";
import { newId } from "../sync/id.ts";
import { send } from "../sync/sending.ts";

/** Resolves once the message is in the outbox. */
export function sendMessage(
  conversationId: string,
  content: Omit<NewMessage, "id" | "attachments">,
  attachments: Attachment[] = [],
): Promise<void> {
  const ids = attachments.length > 0 ? attachments.map(({ id }) => id) : undefined;
  return send({
    type: "message",
    id: newId(),
    conversationId,
    message: { ...content, attachments: ids },
    attachments,
  });
}
