import { expect, test } from "bun:test";
import { withTomlKey } from "./toml.ts";

const set = (text: string): string => withTomlKey("file", text, ["s", "b", "key"], "new");

test.each([
  ["", '[s.b]\nkey = "new"\n'],
  ["x = 1  \r\n\r\n# end", 'x = 1  \r\n\r\n# end\r\n\r\n[s.b]\r\nkey = "new"\r\n'],
  [
    '[s.b]\nkey = "#old" # why\nmine = 1\n\n# of c\n[s.c]\n',
    '[s.b]\nkey = "new" # why\nmine = 1\n\n# of c\n[s.c]\n',
  ],
  [
    '[ s."b" ]\nkey = [\n  [1], # one\n]\n[s.b.tools]\nkey = 1',
    '[ s."b" ]\nkey = "new"\n[s.b.tools]\nkey = 1',
  ],
  ["[s.b]\n\n[s.b.key]\nold = 1\n# of c\n[s.c]\n", '[s.b]\nkey = "new"\n\n# of c\n[s.c]\n'],
  ['x = """\n[s.b]\nkey = 1\n"""\n', 'x = """\n[s.b]\nkey = 1\n"""\n\n[s.b]\nkey = "new"\n'],
  ["[[list]]\nat = 2020-01-01\n", '[[list]]\nat = 2020-01-01\n\n[s.b]\nkey = "new"\n'],
])("%j", (before, after) => {
  expect(set(before)).toBe(after);
});

test("a table that is written inline is refused", () => {
  expect(() => set("s = { b = { key = 1 } }\n")).toThrow("cannot be edited safely");
});
