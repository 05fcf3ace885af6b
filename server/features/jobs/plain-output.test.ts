import { expect, test } from "bun:test";
import { plainOutput } from "./plain-output.ts";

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
])("plain output of %s", (_, printed, shown) => {
  expect(plainOutput(printed)).toBe(shown);
});
