import { expect, test } from "bun:test";
import { formatRepository, parseRepository } from "./repository.ts";

test.each([
  [" acme/shed ", "acme/shed"],
  ["acme/shed.js#fix/door", "acme/shed.js#fix/door"],
  ["acme/shed#", "acme/shed"],
  ["https://github.com/acme/shed.git#main", "acme/shed#main"],
  ["https://github.com/acme/shed/tree/fix/door", "acme/shed#fix/door"],
  ["git@github.com:acme/shed.git", "acme/shed"],
])("%j is %s", (typed, place) => {
  expect(formatRepository(parseRepository(typed))).toBe(place);
});

test.each([
  "",
  "~/shed",
  "/home/me",
  "acme/..",
  "https://example.net/acme/shed",
  "https://secret@github.com/a/b",
])("%j is no repository", (typed) => {
  expect(() => parseRepository(typed)).toThrow("Give it as owner/name");
});

test("a branch is checked", () => {
  expect(() => parseRepository("acme/shed#two words")).toThrow("cannot be a branch");
});
