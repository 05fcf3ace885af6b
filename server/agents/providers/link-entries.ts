import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";

/** Fills `ours` with symbolic links to the wanted entries of the agent's own folder, `theirs`. */
export function linkEntries(theirs: string, ours: string, isWanted: (name: string) => boolean): void {
  mkdirSync(ours, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(theirs).filter(isWanted)) {
    try {
      symlinkSync(join(theirs, name), join(ours, name));
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
    }
  }
}
