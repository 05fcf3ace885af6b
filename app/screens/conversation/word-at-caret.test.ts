import { expect, test } from "bun:test";
import { complete, wordAt } from "./word-at-caret.ts";

/** `|` marks the caret. */
function completed(marked: string, name: string): string | undefined {
  const before = marked.replace("|", "");
  const word = wordAt(before, marked.indexOf("|"));
  if (!word) return undefined;
  const { text, caret } = complete(before, word, name);
  return `${text.slice(0, caret)}|${text.slice(caret)}`;
}

test.each([
  ["/co|", "compact", "/compact |"],
  ["/|", "init", "/init |"],
  ["See @sr|c/old now", "src/a.ts", "See @src/a.ts |now"],
  ["One\n@|\ntwo", "my notes.md", 'One\n@"my notes.md" |\ntwo'],
])("%j completes", (marked, name, expected) => {
  expect(completed(marked, name)).toBe(expected);
});

test.each(["me@exam|", "Run /co|", "/usr/b|", "/compact |", "|/compact", `x${"@".repeat(300)}|`])(
  "%j does not",
  (marked) => {
    expect(completed(marked, "name")).toBeUndefined();
  },
);
