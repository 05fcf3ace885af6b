import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { destinationOf } from "./confine.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "beckon-")));
afterAll(() => rmSync(root, { recursive: true }));
mkdirSync(join(root, "real"));
writeFileSync(join(root, "real/file"), "");
symlinkSync("real", join(root, "link"));
symlinkSync("nowhere", join(root, "dangling"));
symlinkSync("loop", join(root, "loop"));

test.each([
  ["link/file", "real/file", undefined],
  ["link/new/deep.txt", "real/new/deep.txt", undefined],
  ["dangling", "dangling", "broken link"],
  ["dangling/new", "dangling", "broken link"],
  ["loop/new", "loop", "broken link"],
  ["link/file/below", "real/file/below", "unreachable"],
])("a write to %s lands at %s, with the problem %p", (given, path, problem) => {
  expect(destinationOf(join(root, given))).toEqual({ path: join(root, path), problem });
});
