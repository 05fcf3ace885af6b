import { expect, test } from "bun:test";
import { covers } from "./matching.ts";
import { readPattern, tidyPattern } from "./patterns.ts";

test.each([
  ["  bun   test  * \n", "bun test *"],
  ["bun\u00a0test\t*", "bun test *"],
  ["`bun test *`", "bun test *"],
  ["git commit -m “a b”", "git commit -m 'a b'"],
  ["git push —force *", "git push --force *"],
  [`echo "it's" '*' \\*`, `echo 'it'\\''s' '*' '*'`],
  ["echo '“a” —b'", "echo '“a” —b'"],
  ["npm run test:* *", "npm run test:* *"],
  ["Host: Example.COM.", "host:example.com"],
  ["https://example.com/docs?a=1", "host:example.com"],
  ["host:*.bücher.example:8443", "host:*.xn--bcher-kva.example:8443"],
  ["mcp__docs__look_up", "tool:docs/look_up"],
  ["tool: docs/*", "tool:docs/*"],
])("%j is stored as %j", (typed, stored) => {
  expect(tidyPattern(typed)).toBe(stored);
  expect(tidyPattern(stored)).toBe(stored);
});

test.each([
  ["", "Begin the rule"],
  ["*", "Begin the rule"],
  ["bun* test", "Begin the rule"],
  ["bun test && bun run lint", "one command"],
  ["bun test > out", "one command"],
  ["CI=1 bun test", "one command"],
  ["echo $HOME", "one command"],
  ["echo 'open", "one command"],
  ["Bash(npm run test:*)", "inside the brackets"],
  ["bun\ntest", "one line"],
  ["bun \u202etest", "invisible"],
  ["npm run test:*", '"npm run test *" for any arguments'],
  ["example.com", "host:example.com"],
  [".env", "not a file"],
  ["git push, git reset", "a list"],
  ["Git push", "Capitals count"],
  ["host:*", "Write a host"],
  ["host:a b", "Write a host"],
  ["tool:docs", "Write an MCP tool"],
  ["tool:*/*", "Write an MCP tool"],
  ["x".repeat(301), "300 characters"],
])("%j is refused", (typed, cause) => expect(() => tidyPattern(typed)).toThrow(cause));

test.each([
  ["host:example.com", { host: "example.com:8080" }, true],
  ["host:example.com", { host: "evil-example.com" }, false],
  ["host:example.com", { host: "example.com.evil.net" }, false],
  ["host:example.com", { host: "api.example.com" }, false],
  ["host:*.example.com", { host: "api.example.com" }, true],
  ["host:*.example.com", { host: "evilexample.com" }, false],
  ["host:localhost:3000", { host: "localhost:4747" }, false],
  ["host:example.com", { words: ["host:example.com"] }, false],
  ["tool:docs/find", { tool: "docs/find" }, true],
  ["tool:docs/find", { tool: "docs/find_and_delete" }, false],
  ["tool:my.docs/find", { tool: "my_docs/find" }, true],
  ["tool:docs/*", { tool: "docs/find" }, true],
  ["tool:docs/*", { tool: "docs2/find" }, false],
])("%s covers %j: %p", (pattern, target, expected) =>
  expect(covers(readPattern(pattern), target)).toBe(expected),
);
