import type { TurnSettings } from "../../shared/conversations.ts";
import type { Attachment } from "../../shared/files.ts";
import { readDraft, writeDraft } from "../sync/drafts.ts";

/** The next message of a conversation, as far as it has been written. Its settings are not yet the conversation's. */
export interface MessageDraft extends TurnSettings {
  text?: string;
  /** Uploaded already. */
  attachments?: Attachment[];
}

const SETTINGS = ["mode", "model", "effort"] as const;

export function messageDraft(conversationId: string): MessageDraft {
  return readDraft(`conversation:${conversationId}`) ?? {};
}

export function editMessageDraft(conversationId: string, change: MessageDraft): void {
  const draft = { ...messageDraft(conversationId), ...change };
  const isEmpty = !draft.text && !draft.attachments?.length && SETTINGS.every((name) => !draft[name]);
  writeDraft(`conversation:${conversationId}`, isEmpty ? undefined : draft);
}

export function changesSettings(draft: MessageDraft, present: TurnSettings): boolean {
  return SETTINGS.some((name) => draft[name] !== undefined && draft[name] !== present[name]);
}

/** Drops what the conversation has taken on, which would otherwise undo a later change. */
export function dropSettledSettings(conversationId: string, present: TurnSettings): void {
  const draft = messageDraft(conversationId);
  for (const name of SETTINGS) {
    if (draft[name] && draft[name] === present[name]) editMessageDraft(conversationId, { [name]: undefined });
  }
}

/** Puts an unsent message back in the box, above anything typed since. */
export function takeBack(conversationId: string, text: string, attachments: Attachment[] = []): void {
  const since = messageDraft(conversationId);
  editMessageDraft(conversationId, {
    text: [text, since.text].filter(Boolean).join("\n\n"),
    attachments: [...attachments, ...(since.attachments ?? [])],
  });
}
