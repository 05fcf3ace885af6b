import type { Attachment } from "../../shared/files.ts";
import type { Mode } from "../../shared/modes.ts";
import { readDraft, writeDraft } from "../sync/drafts.ts";

/** The next message of a conversation, as far as it has been written. */
export interface MessageDraft {
  text?: string;
  /** Uploaded already. */
  attachments?: Attachment[];
  /** Chosen here, and not yet the conversation's. */
  mode?: Mode;
}

export function messageDraft(conversationId: string): MessageDraft {
  return readDraft(`conversation:${conversationId}`) ?? {};
}

export function editMessageDraft(conversationId: string, change: MessageDraft): void {
  const draft = { ...messageDraft(conversationId), ...change };
  const isEmpty = !draft.text && !draft.mode && !draft.attachments?.length;
  writeDraft(`conversation:${conversationId}`, isEmpty ? undefined : draft);
}

/** Puts an unsent message back in the box, above anything typed since. */
export function takeBack(conversationId: string, text: string, attachments: Attachment[] = []): void {
  const since = messageDraft(conversationId);
  editMessageDraft(conversationId, {
    text: [text, since.text].filter(Boolean).join("\n\n"),
    attachments: [...attachments, ...(since.attachments ?? [])],
  });
}
