import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { actionOf, createToolCallJoiner, toolCallOf } from "./tool-calls.ts";

const cwd = mkdtempSync(join(tmpdir(), "beckon-edits-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const FILE = Array.from({ length: 60 }, (_, index) => `line ${index + 1};\n`).join("");
const save = (text) => writeFileSync(join(cwd, "a.ts"), text);
const headers = (diff) => diff.match(/^(@@|\\).*/gm);
const piece = (status, edits, rawInput?) => ({
  toolCallId: "1",
  kind: "edit",
  status,
  rawInput,
  content: edits.map(([oldText, newText]) => ({ type: "diff", path: "a.ts", oldText, newText })),
});

test.each([
  ["part of a line", FILE, [["46", "x"]], ["@@ -43,7 +43,7 @@"]],
  ["a file with CRLF", FILE.replaceAll("\n", "\r\n"), [["45;\nline 46", "x"]], ["@@ -42,8 +42,7 @@"]],
  ["the whole file", FILE, [[FILE, FILE.replace("46", "x")]], ["@@ -43,7 +43,7 @@"]],
  [
    "two places",
    FILE,
    [
      ["line 10;\n", ""],
      ["46", "$&"],
    ],
    ["@@ -7,7 +7,6 @@", "@@ -43,7 +42,7 @@"],
  ],
  [
    "an insertion that is already made",
    `${FILE}end\n`,
    [["line 60;", "line 60;\nend"]],
    ["@@ -58,3 +58,4 @@"],
  ],
  [
    "a real missing newline",
    "a\nb",
    [["b", "c"]],
    ["@@ -1,2 +1,2 @@", ...Array(2).fill("\\ No newline at end of file")],
  ],
  ["text that is not there", FILE, [["nowhere", "46"]], ["@@ -?,1 +?,1 @@"]],
  ["text that is in several places", FILE, [["line 4", "x"]], ["@@ -?,1 +?,1 @@"]],
])("a card for %s", (_, text, edits, expected) => {
  save(text);
  expect(headers(actionOf(createToolCallJoiner(cwd)(piece("pending", edits), true), cwd).diff)).toEqual(
    expected,
  );
});

test("replacing everywhere shows every place", () => {
  save(FILE.replace("10;", "old;").replace("46;", "old;"));
  const call = createToolCallJoiner(cwd)(piece("pending", [["old", "new"]], { replace_all: true }), true);
  expect(headers(actionOf(call, cwd).diff)).toEqual(["@@ -7,7 +7,7 @@", "@@ -43,7 +43,7 @@"]);
});

test("a deletion keeps its place once it is made, and a history claims none", () => {
  const edits = [["line 46;\n", ""]];
  const join = createToolCallJoiner(cwd);
  save(FILE);
  join(piece("pending", edits), true);
  save(FILE.replace("line 46;\n", ""));
  expect(headers(toolCallOf(join(piece("completed", edits), false)).diff)).toEqual(["@@ -43,7 +43,6 @@"]);
  expect(headers(toolCallOf(createToolCallJoiner()(piece("completed", edits), true)).diff)).toEqual([
    "@@ -?,1 +?,0 @@",
  ]);
});
