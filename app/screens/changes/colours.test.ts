import { expect, test } from "bun:test";
import * as fc from "fast-check";
import type { HunkLine } from "../../../shared/features/changes.ts";
import { colourLines } from "./colours.ts";

const lineOf = (kind: HunkLine["kind"], text: string): HunkLine => ({ kind, text, number: 1, ending: "lf" });

function partsOf(lines: HunkLine[], name: string): string[][] {
  const drawn = colourLines("src/a.ts", [lines]);
  return lines.map((line) =>
    (drawn.get(line) ?? []).filter((part) => part.class === name).map(({ text }) => text),
  );
}

test("changed words are marked, unless little else is left of the line", () => {
  const lines = [
    lineOf("removed", "const total = price * 2;"),
    lineOf("removed", "alpha"),
    lineOf("added", "const total = cents * 2;"),
    lineOf("added", "omega"),
  ];
  expect(partsOf(lines, "changed-words")).toEqual([["price"], [], ["cents"], []]);
});

test("a comment that one side opens does not colour the other", () => {
  const lines = [lineOf("removed", "/* old"), lineOf("removed", "still"), lineOf("added", "run();")];
  expect(partsOf(lines, "token-comment")).toEqual([["/* old"], ["still"], []]);
});

test("words are not compared in very long lines", () => {
  const lines = [lineOf("removed", `${"a ".repeat(5000)}x`), lineOf("added", `${"a ".repeat(5000)}y`)];
  expect(partsOf(lines, "changed-words")).toEqual([[], []]);
});

test("whatever the colours and marks, each line reads as it is", async () => {
  const text = fc.array(fc.constantFrom(..."`'\"/*\\<>{}$# aé😀", "const", "</a>"), { maxLength: 12 });
  const line = fc
    .tuple(fc.constantFrom("added", "removed", "context"), text)
    .map(([kind, parts]) => lineOf(kind, parts.join("")));
  await fc.assert(
    fc.property(fc.array(line), fc.constantFrom("a.tsx", "a.py", "a.md", "Makefile"), (lines, path) => {
      const drawn = colourLines(path, [lines]);
      for (const each of lines)
        expect((drawn.get(each) ?? []).map((part) => part.text).join("")).toBe(each.text);
    }),
    { numRuns: 500 },
  );
});
