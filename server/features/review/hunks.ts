// Reads git's patch of one file, and adds unchanged lines to it on request.
import { type Hunk, type HunkLine, oldSpan } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { decodeText } from "../../platform/files/text.ts";
import type { GitOutput } from "../../platform/git/git.ts";

/** Both are included. */
export type LineRange = [first: number, last: number];

const LINE_KINDS: Record<string, HunkLine["kind"]> = { "+": "added", "-": "removed", " ": "context" };
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/;

/** Reads one file's patch. `parsePatch` from `diff` would refuse a truncated one, and drop the hunks' headings. */
export function parseHunks(patch: GitOutput): { hunks: Hunk[]; truncated: boolean } {
  const rows = decodeText(patch.bytes, { truncated: patch.truncated }).split("\n", fileLimits.shownLines + 1);
  const hunks: Hunk[] = [];
  let lines: HunkLine[] | undefined;
  let oldNumber = 0;
  let newNumber = 0;

  for (const row of rows.slice(0, fileLimits.shownLines)) {
    const header = HUNK_HEADER.exec(row);
    const kind = LINE_KINDS[row.charAt(0)];
    if (header) {
      const [oldStart = 0, oldLines = 0, newStart = 0, newLines = 0] = [1, 2, 3, 4].map((at) =>
        Number(header[at] ?? 1),
      );
      oldNumber = oldStart;
      newNumber = newStart;
      lines = [];
      hunks.push({ range: { oldStart, oldLines, newStart, newLines }, heading: header[5] ?? "", lines });
    } else if (lines && kind) {
      const ending = row.endsWith("\r") ? "crlf" : "lf";
      const number = kind === "removed" ? oldNumber : newNumber;
      lines.push({ kind, number, text: row.slice(1, ending === "crlf" ? -1 : undefined), ending });
      if (kind !== "added") oldNumber += 1;
      if (kind !== "removed") newNumber += 1;
    } else if (row.startsWith("\\")) {
      const last = lines?.at(-1);
      if (last) last.ending = "none";
    } else {
      // A file that became a link has a second patch. End the hunk, so that its "---" is not read as a
      // removed line.
      lines = undefined;
    }
  }
  return { hunks, truncated: patch.truncated || Boolean(rows[fileLimits.shownLines]) };
}

/**
 * Adds the `wanted` lines of the old file that no hunk shows. They are named by their old numbers, which stay the same
 * while the file is edited. `oldLines` have their line ends.
 */
export function withContext(hunks: Hunk[], oldLines: string[], wanted: LineRange[]): Hunk[] {
  const ranges = wanted.toSorted(([a], [b]) => a - b);
  const all: Hunk[] = [];
  let next = 1;
  let shift = 0;

  function fillUpTo(end: number): void {
    for (const [first, last] of ranges) {
      const oldStart = Math.max(first, next);
      const texts = oldLines.slice(oldStart - 1, Math.min(last, end - 1));
      if (texts.length === 0) continue;
      const newStart = oldStart + shift;
      const range = { oldStart, oldLines: texts.length, newStart, newLines: texts.length };
      all.push({ range, heading: "", lines: texts.map((text, at) => contextLine(text, newStart + at)) });
      next = oldStart + texts.length;
    }
  }

  for (const hunk of hunks) {
    const [start, end] = oldSpan(hunk.range);
    fillUpTo(start);
    all.push(hunk);
    next = end;
    shift += hunk.range.newLines - hunk.range.oldLines;
  }
  fillUpTo(oldLines.length + 1);
  return all;
}

function contextLine(whole: string, number: number): HunkLine {
  const ending = whole.endsWith("\r\n") ? "crlf" : whole.endsWith("\n") ? "lf" : "none";
  return { kind: "context", number, text: whole.replace(/\r?\n$/, ""), ending };
}
