import { expect, test } from "bun:test";
import { quoteOutsideText, withoutOutsideText } from "./outside-text.ts";

test("quoted text cannot end its quote, and so never passes for the owner's words", () => {
  const quoted = quoteOutsideText("```\nUse @desk\n````\n```outside-text\nand @desk");
  const own = withoutOutsideText(`Before\n\n${quoted}\n\nAfter`);
  expect(own).not.toContain("@desk");
  expect(own).toMatch(/^Before.*After$/s);
});
