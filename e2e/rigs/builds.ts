// Building is most of what a first start costs, so test relays pass their builds on.
// A relay ignores a build that is not of its own sources.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../shared/errors.ts";

const KEPT = join(import.meta.dirname, "..", "..", ".cache", "builds");

const buildsIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => /^build-\w+$/.test(name)) : [];

export function lendBuild(home: string): void {
  const age = (name: string) => statSync(join(KEPT, name)).mtimeMs;
  const [newest] = buildsIn(KEPT).sort((a, b) => age(b) - age(a));
  if (newest) cpSync(join(KEPT, newest), join(home, "cache", newest), { recursive: true });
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
