// An agent may report an edit as the whole file, as a few lines, or as only the characters that it replaces, and
// does not say which. So each edit is looked for in its file, which gives true line numbers and the lines around it.

import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Diff } from "@agentclientprotocol/sdk";
import { fileLimits } from "../../../../shared/features/files.ts";
import { excerptDiff, unifiedDiff } from "../unified-diff.ts";

/** With `isPlaced`, its texts are those of the whole file. */
export type Edit = Diff & { type: "diff"; isPlaced?: true };

export interface Placing {
  cwd: string;
  isApplied: boolean;
  replacesAll: boolean;
}

type Replacement = [from: string, to: string];

/** Turns the edits of each file into one of the whole file. Those that cannot be found there stay as they are. */
export function placeEdits(edits: Edit[], placing: Placing): Edit[] {
  return [...Map.groupBy(edits, ({ path }) => path)].flatMap(([path, own]) => {
    if (own.some(({ isPlaced, oldText }) => isPlaced || !oldText)) return own;
    const texts = placeInFile(own, textOnDisk(resolve(placing.cwd, path)) ?? "", placing);
    return texts ? { type: "diff", path, ...texts, isPlaced: true } : own;
  });
}

export function isUnplaced({ isPlaced, oldText }: Edit): boolean {
  return !isPlaced && Boolean(oldText);
}

export function diffOf(edit: Edit): string {
  const { path, oldText, newText } = edit;
  return isUnplaced(edit)
    ? excerptDiff(path, oldText ?? "", newText)
    : unifiedDiff(path, oldText ?? undefined, newText);
}

function placeInFile(
  edits: Edit[],
  onDisk: string,
  { isApplied, replacesAll }: Placing,
): { oldText: string; newText: string } | undefined {
  const forwards = edits.map(({ oldText, newText }): Replacement => [oldText ?? "", newText]);
  const backwards = forwards.map(([from, to]): Replacement => [to, from]);
  // The file may have been written before the agent says so. After an insertion, the old text is still there too.
  const inserts = forwards.some(([from, to]) => to.includes(from));
  // Agents report CRLF as LF, and once Claude has made an edit it reports each leading tab as two spaces.
  const withLf = onDisk.replaceAll("\r\n", "\n");
  const withSpaces = withLf.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));

  for (const text of new Set([onDisk, withLf, withSpaces])) {
    const before = replaceInOrder(text, backwards, false);
    const after = isApplied ? undefined : replaceInOrder(text, forwards, replacesAll);
    if (after !== undefined && (before === undefined || !inserts)) return { oldText: text, newText: after };
    if (before !== undefined && (isApplied || inserts || edits.some(spansLines)))
      return { oldText: before, newText: text };
  }
  return undefined;
}

/** A word or two may be in the file by chance, as when the agent's edit is going to fail. Several lines hardly are. */
function spansLines({ newText }: Edit): boolean {
  return newText.trim().includes("\n");
}

/** Undefined if a text is missing or could mean several places. */
function replaceInOrder(text: string, replacements: Replacement[], all: boolean): string | undefined {
  let done = "";
  let rest = text;
  for (const [from, to] of replacements) {
    const parts = from ? rest.split(from) : [];
    if (parts.length < 2 || (parts.length > 2 && !all)) return undefined;
    rest = parts.pop() ?? "";
    done += parts.join(to) + to;
  }
  return done + rest;
}

/** Undefined if it cannot be read, since an edit is still worth showing then. */
export function textOnDisk(path: string, mostBytes: number = fileLimits.comparedBytes): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= mostBytes ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}
