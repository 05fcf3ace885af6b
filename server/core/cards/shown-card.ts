// A stored card as people are shown it: an approval with nothing invisible in it, and a long detail in parts.

import type { Card } from "../../../shared/cards/cards.ts";
import { limits } from "../../../shared/http/limits.ts";
import { clip, startOf } from "../../../shared/text/clip.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";

/** The first part travels with the card, in every snapshot. The others are fetched when they are read. */
const FIRST_PART_CHARACTERS = 24_000;
const PART_CHARACTERS = 200_000;
/** The history lists many cards, and shows a few lines of each. */
const SETTLED_CHARACTERS = 1000;
/** A grant repeats the command or the paths, which the detail has in full. */
const GRANT_CHARACTERS = 300;

/** With all of its detail, for a program. */
export function wholeCard(card: Card): Card {
  if (card.kind !== "approval") return card;
  const { question, note, detail, marks, choices } = card;
  return {
    ...card,
    question: revealInvisible(question),
    note: note && revealInvisible(clip(note, limits.questionCharacters)),
    detail: detail && revealInvisible(detail),
    // Revealing moves what follows, and a command that needed it is best read as a whole.
    marks: detail && revealInvisible(detail) === detail ? marks : undefined,
    choices: choices.map((choice) => ({
      ...choice,
      description: choice.description && shownGrant(choice.description),
    })),
  };
}

/** With the first part of its detail, for a device. */
export function briefCard(card: Card): Card {
  const parts = partsOf(card.detail ?? "");
  return wholeCard(parts.length > 1 ? { ...card, detail: parts[0], detailParts: parts.length } : card);
}

/** With the start of its detail, for the history. */
export function pastCard(card: Card): Card {
  return wholeCard({ ...card, detail: card.detail && clip(card.detail, SETTLED_CHARACTERS) });
}

/** `part` counts from 1. Undefined past the end. */
export function detailPart(card: Card, part: number): string | undefined {
  return wholeCard({ ...card, detail: partsOf(card.detail ?? "")[part - 1] }).detail;
}

export function shownGrant(covers: string): string {
  return revealInvisible(clip(covers, GRANT_CHARACTERS));
}

/** Each part ends with a line, unless that would leave it less than half full. */
function partsOf(text: string): string[] {
  const parts: string[] = [];
  for (let rest = text; rest !== ""; ) {
    const most = parts.length === 0 ? FIRST_PART_CHARACTERS : PART_CHARACTERS;
    const fitting = startOf(rest, most);
    const linesEnd = fitting.lastIndexOf("\n") + 1;
    const part = rest.length > most && linesEnd > most / 2 ? fitting.slice(0, linesEnd) : fitting;
    parts.push(part);
    rest = rest.slice(part.length);
  }
  return parts;
}
