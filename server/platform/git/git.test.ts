import { expect, test } from "bun:test";
import { mkdtempSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGit } from "./git.ts";

test("a folder that goes between two commands is named as the cause", async () => {
  const folder = mkdtempSync(join(tmpdir(), "beckon-"));
  const git = createGit(folder);
  rmdirSync(folder);
  await expect(git.commitOf("HEAD")).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining(`${folder} is no longer there`),
  });
});
