import { expect, test } from "bun:test";
import { withKey } from "./json-edit.ts";

test.each([
  ["", "a.b", 1, '{\n  "a": {\n    "b": 1\n  }\n}\n'],
  ["// only this", "a", 1, '// only this\n{\n  "a": 1\n}\n'],
  ['{"x":[1,2],"y":1.0}', "a", 1, '{"x":[1,2],"y":1.0,\n  "a": 1\n}'],
  [
    '{\r\n\t"x" : [1,2] // of x \r\n\r\n}',
    "a",
    [1],
    '{\r\n\t"x" : [1,2], // of x \r\n\t"a": [\r\n\t\t1\r\n\t]\r\n\r\n}',
  ],
  ['{\n    "x": 1,\n    // last\n}', "a", 1, '{\n    "x": 1,\n    // last\n    "a": 1,\n}'],
  ['{ "x":1, "a" :2 /* two */ }', "a", 3, '{ "x":1, "a" :3 /* two */ }'],
  ['{ "a": [ 1 /* same */ ] }', "a", [1], '{ "a": [ 1 /* same */ ] }'],
  ['{\n  "x": 1, // of x\n  // above\n  "a": 2\n}', "a", undefined, '{\n  "x": 1 // of x\n  // above\n}'],
  ['{\n  "a": 2,\n  // of x\n  "x": 1\n}', "a", undefined, '{\n  // of x\n  "x": 1\n}'],
  ['{ // head\n  "a": 2, "x": 1 }', "a", undefined, '{ // head\n   "x": 1 }'],
  ['{ "x": 1 }', "a.b", undefined, '{ "x": 1 }'],
])("%j with %s as %j", (before, keys, value, after) => {
  expect(withKey("file", before, keys.split("."), value)).toBe(after);
});

test("a section that is no object is refused", () => {
  expect(() => withKey("file", '{ "a": [] }', ["a", "b"], 1)).toThrow('"a" is not an object');
});
