// Building is most of what a first start costs, so test relays pass their builds on.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { presentBuild } from "../../server/platform/build/builds.ts";
import { hasCode } from "../../shared/http/errors.ts";

const KEPT = join(import.meta.dirname, "..", "..", ".cache", "builds");

const buildsIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => /^build-\w+$/.test(name)) : [];

let present: string | undefined;

export function lendBuild(home: string): void {
  present ??= presentBuild();
  if (existsSync(join(KEPT, present)))
    cpSync(join(KEPT, present), join(home, "cache", present), { recursive: true });
}

export function keepBuild(home: string): void {
  const [name] = buildsIn(join(home, "cache"));
  if (!name || existsSync(join(KEPT, name))) return;
  mkdirSync(KEPT, { recursive: true });
  const draft = mkdtempSync(join(KEPT, "draft-"));
  cpSync(join(home, "cache", name), draft, { recursive: true });
  try {
    renameSync(draft, join(KEPT, name));
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    rmSync(draft, { recursive: true });
  }
}
