import { expect, test } from "bun:test";
import { revealInvisible } from "./invisible-characters.ts";

test.each([
  ["a right-to-left override", "ls \u202etxt.exe", "ls \\u{202e}txt.exe"],
  ["an isolate", "a\u2066b\u2069", "a\\u{2066}b\\u{2069}"],
  ["a carriage return alone", "rm -r ~\recho hi", "rm -r ~\\u{d}echo hi"],
  ["an escape", "\x1b[2K", "\\u{1b}[2K"],
  ["a joiner in a command", "r\u200dm 1\u200c2", "r\\u{200d}m 1\\u{200c}2"],
  ["a blank that is no space", "a\u00a0#\u3164\u2800", "a\\u{a0}#\\u{3164}\\u{2800}"],
  ["a tag and a selector", "a\u{e0041}1\ufe0f", "a\\u{e0041}1\\u{fe0f}"],
  ["a line separator", "a\u2028b", "a\\u{2028}b"],
  ["half a character", "a\ud83d", "a\\u{d83d}"],
])("%s is written as its code", (_, text, shown) => {
  expect(revealInvisible(text)).toBe(shown);
});

test.each(["a b\tc\r\nd\n", "naïve 数据 שלום", "⚠️ 👩🏽‍💻 ❤️‍🔥", "می\u200cخواهم"])(
  "%p is left as it is",
  (text) => {
    expect(revealInvisible(text)).toBe(text);
  },
);
