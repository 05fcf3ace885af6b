import type { Mode } from "../../shared/modes.ts";
import { readDraft, writeDraft } from "../sync/drafts.ts";

/** The next message of a conversation, as far as it has been written. */
export interface MessageDraft {
  text?: string;
  /** Chosen here, and not yet the conversation's. */
  mode?: Mode;
}

export function messageDraft(conversationId: string): MessageDraft {
  return readDraft(`conversation:${conversationId}`) ?? {};
}

export function editMessageDraft(conversationId: string, change: MessageDraft): void {
  const draft = { ...messageDraft(conversationId), ...change };
  writeDraft(`conversation:${conversationId}`, draft.text || draft.mode ? draft : undefined);
}

/** Puts an unsent message back in the box, above anything typed since. */
export function takeBack(conversationId: string, text: string): void {
  const typedSince = messageDraft(conversationId).text;
  editMessageDraft(conversationId, { text: typedSince ? `${text}\n\n${typedSince}` : text });
}
