import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { clip, clipMiddle, endOf, oneLine, startOf } from "./clip.ts";

test("a text that fits is left alone, and one that does not says so", () => {
  expect(clip("abcd", 4)).toBe("abcd");
  expect(clip("abcde", 4)).toBe("abc…");
  expect(clipMiddle("abcd", 4)).toBe("abcd");
  expect(clipMiddle("abcdefg", 4)).toBe("ab\n… 3 characters left out …\nfg");
  expect(oneLine(" a\n\u202eb\t c ", 20)).toBe("a b c");
  expect(oneLine(`a${" ".repeat(100)}b`, 5)).toBe("a…");
});

test("no cut splits a character or goes over the limit", async () => {
  const texts = fc.string({ unit: fc.constantFrom("a", " ", "語", "😀"), maxLength: 40 });
  const property = fc.property(texts, fc.integer({ min: 1, max: 30 }), (text, most) => {
    for (const shorten of [startOf, endOf, clip, oneLine]) {
      expect(shorten(text, most).isWellFormed()).toBe(true);
      expect(shorten(text, most).length).toBeLessThanOrEqual(most);
    }
    expect(text).toStartWith(startOf(text, most));
    expect(text).toEndWith(endOf(text, most));
    expect(clipMiddle(text, most).isWellFormed()).toBe(true);
  });
  await fc.assert(property, { seed: 1 });
});
