import { expect, test } from "bun:test";
import type { HunkLine } from "../../../shared/features/changes.ts";
import { describeLine, findLine } from "./comments.ts";

/** Lines as a patch has them, between bars. Both sides are numbered from 1. */
function run(patch: string): HunkLine[] {
  const numbers = { old: 0, new: 0 };
  return patch.split("|").map((row) => {
    const kind = row[0] === "+" ? "added" : row[0] === "-" ? "removed" : "context";
    if (kind !== "added") numbers.old += 1;
    if (kind !== "removed") numbers.new += 1;
    return { kind, number: kind === "removed" ? numbers.old : numbers.new, text: row.slice(1), ending: "lf" };
  });
}

test.each([
  [
    "a removed line is not the added one with its number and text",
    " a|-same|+same| b",
    1,
    " a|-same|+same| b",
    1,
  ],
  ["nor the added one the removed", " a|-same|+same| b", 2, " a|-same|+same| b", 2],
  ["a removed line that is back has no comment", " a|-gone| b", 1, " a| gone| b", -1],
  ["it moves with its line", " a|+sum()| b", 1, "+new|+new| a|+sum()| b", 3],
  ["it stays once the line is committed", " a|+sum()| b", 1, " a| sum()| b", 1],
  ["it stays when a neighbour changes", " a|+sum()| b", 1, " a|+sum()|+c", 1],
  ["another line at its number does not get it", " a|+sum()| b", 1, " a|+total()| b", -1],
  ["nor does a like line at its number", " a|+return;| b", 1, "+x|+return;|+y| a|+return;| b", 4],
  ["nor a like line when its own has gone", " a|+return;| b", 1, "+x|+return;|+y", -1],
  ["a bracket needs both neighbours", " a|+}| b", 1, " a|+}|+c", -1],
  ["of two that fit alike, neither gets it", " a|+sum()| b", 1, "+x| a|+sum()| b| a|+sum()| b", -1],
  ["a file of one line", "+}", 0, "+}", 0],
])("%s", (_, before, at, after, expected) => {
  const [written, shown] = [run(before), run(after)];
  const line = written[at] as HunkLine;
  const comment = {
    id: "1",
    path: "a.ts",
    number: line.number,
    line: describeLine(written, line),
    text: "Why?",
  };
  expect(findLine([shown], comment)).toBe(shown[expected]);
});
