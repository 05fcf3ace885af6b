import type { TurnSettings } from "../../../shared/conversations/conversations.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import { MESSAGE_DRAFT, readDraft, writeDraft } from "../../relay/drafts.ts";
import { changeSettings } from "./settings.ts";

/** The next message of a conversation, as far as it has been written. */
export interface MessageDraft {
  text?: string;
  /** Uploaded already. */
  attachments?: Attachment[];
}

export function messageDraft(conversationId: string): MessageDraft {
  return readDraft(MESSAGE_DRAFT + conversationId) ?? {};
}

export function editMessageDraft(conversationId: string, change: MessageDraft): void {
  const draft = { ...messageDraft(conversationId), ...change };
  const isEmpty = !draft.text && !draft.attachments?.length;
  writeDraft(MESSAGE_DRAFT + conversationId, isEmpty ? undefined : draft);
}

/** A stored draft may also hold a choice of mode, model or effort. That becomes the conversation's. */
export async function migrateDraft(conversationId: string): Promise<void> {
  const { text, attachments, ...settings }: MessageDraft & TurnSettings = messageDraft(conversationId);
  if (Object.keys(settings).length === 0) return;
  const sent = changeSettings(conversationId, settings);
  writeDraft(MESSAGE_DRAFT + conversationId, { text, attachments });
  await sent;
}

/** Puts an unsent message back in the box, above anything typed since. */
export function takeBack(conversationId: string, text: string, attachments: Attachment[] = []): void {
  const since = messageDraft(conversationId);
  editMessageDraft(conversationId, {
    text: [text, since.text].filter(Boolean).join("\n\n"),
    attachments: [...attachments, ...(since.attachments ?? [])],
  });
}
