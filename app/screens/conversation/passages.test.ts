import { expect, test } from "bun:test";
import { splitAtFences } from "./passages.ts";

test.each([
  ["See:\n```diff\n-a\n\n+b\n```\nWhy?", ["See:", "<-a\n\n+b>", "Why?"]],
  ["````\n```ts\na\n```\n````", ["<```ts\na\n```>"]],
  ["\nOpen\n```\na", ["\nOpen\n```\na"]],
])("%j", (message, passages) => {
  expect(splitAtFences(message).map(({ text, isCode }) => (isCode ? `<${text}>` : text))).toEqual(passages);
});
