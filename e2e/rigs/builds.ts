// Building is most of what a first start costs, so test relays pass their builds on.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { presentBuild } from "../../server/platform/build/builds.ts";
import { hasCode } from "../../shared/http/errors.ts";

const CACHE = join(import.meta.dirname, "..", "..", ".cache", "builds");

const buildsIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => /^build-\w+$/.test(name)) : [];

let present: string | undefined;

export function restoreBuild(home: string): void {
  present ??= presentBuild();
  if (existsSync(join(CACHE, present)))
    cpSync(join(CACHE, present), join(home, "cache", present), { recursive: true });
}

export function cacheBuild(home: string): void {
  const [name] = buildsIn(join(home, "cache"));
  if (!name || existsSync(join(CACHE, name))) return;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(join(CACHE, "draft-"));
  cpSync(join(home, "cache", name), draft, { recursive: true });
  try {
    renameSync(draft, join(CACHE, name));
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    rmSync(draft, { recursive: true });
  }
}
