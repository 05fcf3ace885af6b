// What the owner has entered on a card. Words that no answer carried outlive the card, to be shown.
import { draftKeys, readDraft, writeDraft } from "./drafts.ts";

const PREFIX = "card:";

export interface CardDraft {
  text?: string;
  ticked?: string[];
  several?: boolean;
  values?: Record<string, string | boolean | string[]>;
  /** These two say where the words belonged, once the card has gone. */
  conversationId?: string;
  question?: string;
  /** Nothing has changed since an answer took it to the outbox, which speaks for it from there. */
  submitted?: boolean;
}

export function cardDraft(cardId: string): CardDraft {
  return readDraft(PREFIX + cardId) ?? {};
}

/** `undefined` removes the draft. */
export function writeCardDraft(cardId: string, draft: CardDraft | undefined): void {
  writeDraft(PREFIX + cardId, draft);
}

export function cardsWithDrafts(): string[] {
  return draftKeys(PREFIX).map((key) => key.slice(PREFIX.length));
}

/** What was typed and never sent, a line for each field. */
export function unsentWords({ text, values = {}, submitted }: CardDraft): string {
  const fields = Object.entries(values).filter(([, entry]) => typeof entry === "string" && entry.trim());
  const lines = [...fields.map(([name, entry]) => `${name}: ${entry}`), text?.trim()];
  return submitted ? "" : lines.filter(Boolean).join("\n");
}

/** For a card that has closed. */
export function dropSpentDraft(cardId: string): void {
  if (!unsentWords(cardDraft(cardId))) writeCardDraft(cardId, undefined);
}
