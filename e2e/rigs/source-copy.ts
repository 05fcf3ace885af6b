import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./relay.ts";

/** Copies what a relay is built from, and any more folders, for a test that edits them. */
export function copySources(target: string, ...more: string[]): void {
  for (const part of ["package.json", "server", "app", "shared", "public", ...more]) {
    cpSync(join(ROOT, part), join(target, part), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), join(target, "node_modules"));
}
