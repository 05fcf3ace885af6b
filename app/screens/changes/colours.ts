// Works out how each line is drawn: its syntax colours, and which of its words have changed.
import { diffWordsWithSpace } from "diff";
import type { HunkLine } from "../../../shared/features/changes.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { folderName } from "../../ui/file-labels.ts";
import { colouredParts, type TextPart } from "../../ui/markdown/syntax.ts";
import { sideOf } from "./comments.ts";

/** The class of a part whose words have changed. */
const CHANGED = "changed-words";

/** Lines are coloured so many at a time, so that one very long line leaves only its neighbours plain. */
const COLOURED_TOGETHER = 500;
/** All lines are coloured in one go, so those past this many characters stay plain. */
const MOST_COLOURED = 300_000;
/** Comparing words takes time by length and by the number of differences. Past any of these, whole lines are marked. */
const WORD_LIMITS = { blockCharacters: 4000, edits: 80, fileCharacters: 100_000 };
/** Marks on more than this share of a line say nothing that its colour does not. */
const MOST_MARKED = 0.7;

/** `runs` are of lines that follow one another without a gap. */
export function colourLines(path: string, runs: HunkLine[][]): Map<HunkLine, TextPart[]> {
  const language =
    folderName(path)
      .split(".")
      .at(-1)
      ?.replace(/^[cm](?=[jt]s$)/, "") ?? "";
  const drawn = new Map<HunkLine, TextPart[]>();
  let read = 0;
  for (const run of runs) {
    // A comment or a string may span lines, so each side is read as the text that it is in its file.
    const sides = run.some(({ kind }) => kind === "removed")
      ? [sideOf(run, true), sideOf(run, false)]
      : [run];
    for (const side of sides) {
      for (let at = 0; at < side.length; at += COLOURED_TOGETHER) {
        const lines = side.slice(at, at + COLOURED_TOGETHER);
        const text = textOf(lines);
        read += text.length;
        const parts = splitLines(colouredParts(text, read > MOST_COLOURED ? "" : language));
        for (const [index, line] of lines.entries()) drawn.set(line, parts[index] ?? []);
      }
    }
  }

  let room = WORD_LIMITS.fileCharacters;
  for (const [removed, added] of runs.flatMap(replacements)) {
    const [before, after] = [textOf(removed), textOf(added)];
    if (before.length + after.length > Math.min(room, WORD_LIMITS.blockCharacters)) continue;
    room -= before.length + after.length;
    const words = diffWordsWithSpace(before, after, { maxEditLength: WORD_LIMITS.edits }) ?? [];
    for (const [lines, own, other] of [
      [removed, "removed", "added"],
      [added, "added", "removed"],
    ] as const) {
      const parts = words
        .filter((word) => !word[other])
        .map((word) => ({ text: word.value, class: word[own] ? CHANGED : undefined }));
      for (const [index, marks] of splitLines(parts).entries()) {
        const line = lines[index];
        if (line && isWorthMarking(marks)) drawn.set(line, overlay(drawn.get(line) ?? [], marks));
      }
    }
  }
  return drawn;
}

function textOf(lines: HunkLine[]): string {
  return lines.map(({ text }) => revealInvisible(text).replaceAll("\t", "  ")).join("\n");
}

function splitLines(parts: TextPart[]): TextPart[][] {
  const lines: TextPart[][] = [[]];
  for (const part of parts) {
    for (const [index, text] of part.text.split("\n").entries()) {
      if (index > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ ...part, text });
    }
  }
  return lines;
}

/** Removed lines with the added ones that follow them: line by line where they are as many, and otherwise as two blocks. */
function replacements(run: HunkLine[]): [removed: HunkLine[], added: HunkLine[]][] {
  const kinds = run.map(({ kind }) => kind.charAt(0)).join("");
  return [...kinds.matchAll(/(r+)(a*)/g)].flatMap(({ 0: whole, 1: gone = "", index }) => {
    const removed = run.slice(index, index + gone.length);
    const added = run.slice(index + gone.length, index + whole.length);
    if (added.length === 0) return [];
    return added.length === removed.length
      ? removed.map((line, at): [HunkLine[], HunkLine[]] => [[line], added.slice(at, at + 1)])
      : [[removed, added]];
  });
}

function isWorthMarking(marks: TextPart[]): boolean {
  const inkOf = (parts: TextPart[]): number =>
    parts
      .map(({ text }) => text)
      .join("")
      .replace(/\s/g, "").length;
  return inkOf(marks.filter((part) => part.class)) <= MOST_MARKED * inkOf(marks);
}

/** Both lists cover the same text. Where it is marked, the mark replaces the colour. */
function overlay(colours: TextPart[], marks: TextPart[]): TextPart[] {
  let end = 0;
  return marks.flatMap((mark) => {
    const start = end;
    end += mark.text.length;
    return mark.class ? [mark] : slice(colours, start, end);
  });
}

function slice(parts: TextPart[], start: number, end: number): TextPart[] {
  let next = 0;
  return parts.flatMap((part) => {
    const at = next;
    next += part.text.length;
    return next > start && at < end
      ? [{ ...part, text: part.text.slice(Math.max(0, start - at), end - at) }]
      : [];
  });
}
