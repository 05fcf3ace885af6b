import { expect, test } from "bun:test";
import { colouredOutput, withoutColours } from "./printed.ts";

test.each([
  [
    "colours and links",
    "\x1b[1;31mred\x1b[0m \x1b]8;;https://example.test\x07link\x1b]8;;\x07\x07",
    "red link",
  ],
  ["Windows' line ends", "one\r\ntwo\r\n", "one\ntwo\n"],
  ["a line that is still being redrawn", "one\n 10%\r 20%\r", "one\n 20%"],
  ["a spinner", "one\n|\x1b[1G\x1b[0K/\x1b[1G\x1b[0Kdone\n", "one\ndone\n"],
  ["a block that is redrawn", "one\na 1%\nb 1%\n\x1b[2Aa 9%\nb 9%\n", "one\na 9%\nb 9%\n"],
  ["a spinner that was erased", "one\n|\r\x1b[K", "one\n"],
  ["a spinner that steps back", "wait |\b/\bdone", "wait done"],
  ["a number that steps back", "\x1b[1m10 m\x1b[0m\b\b\b\b20 m\n\bnext", "20 m\nnext"],
  ["a cleared screen", "one\n\n\n\n\x1b[1;1H\x1b[0Jtwo", "one\n\ntwo"],
  ["a title, a hidden cursor and a cut sequence", "\x1b]0;title\x1b\\\x1b[?25l\x1b(Bone\x1b[3", "one"],
])("plain output of %s", (_, printed, shown) => {
  expect(withoutColours(colouredOutput(printed))).toBe(shown);
});

test("a colour that ends in a redrawn line does not run on", () => {
  expect(colouredOutput("\x1b[32m1%\r2%\r\x1b[0m\nplain")).toBe("\x1b[32m2%\x1b[0m\nplain");
});

test("the end is kept whole, however many colours it has", () => {
  const coloured = colouredOutput(`${"\x1b[38;5;196mx".repeat(50_000)}end`);
  expect(withoutColours(coloured)).toBe(`${"x".repeat(31_997)}end`);
  expect(coloured.length).toBeLessThan(130_000);
});
