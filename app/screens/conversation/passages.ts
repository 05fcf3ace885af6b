import { type Fence, fenceAfter } from "../../../shared/text/fences.ts";

/** A message with more is shown as typed, since a page could not draw so many boxes at once. */
const MOST_PASSAGES = 100;

export interface Passage {
  text: string;
  isCode: boolean;
}

/** Splits a message at its code fences. One that is never closed stays text, as typed. */
export function splitAtFences(message: string): Passage[] {
  const lines = message.split("\n");
  const passages: Passage[] = [];
  let [from, opening] = [0, 0];
  let fence: Fence | undefined;

  function addText(end?: number): void {
    const text = lines.slice(from, end).join("\n");
    if (text.trim()) passages.push({ text: text.replace(/^\n+/, "").trimEnd(), isCode: false });
  }

  for (const [at, line] of lines.entries()) {
    const before = fence;
    fence = fenceAfter(fence, line);
    if (!before) opening = at;
    // A box has no place for a list's mark before the fence, or for words after its language.
    if (!before || fence || before.lead.trim() !== "" || /\s/.test(before.title)) continue;
    addText(opening);
    passages.push({ text: lines.slice(opening + 1, at).join("\n"), isCode: true });
    from = at + 1;
    if (passages.length > MOST_PASSAGES) break;
  }
  if (from === 0 || passages.length > MOST_PASSAGES) return [{ text: message, isCode: false }];
  addText();
  return passages;
}
