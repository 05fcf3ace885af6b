import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const PRIVATE = 0o600;

/**
 * Replaces a file by a rename, so a reader sees the old content or the new, and never half. A link at `path`
 * is replaced, not followed. The file and any folder made for it are private, unless a `mode` is given:
 * "usual" is what the umask gives a new file.
 */
export function writeAtomically(
  path: string,
  content: string | Uint8Array,
  mode: number | "usual" = PRIVATE,
): void {
  const draft = join(dirname(path), `.beckon-${crypto.randomUUID()}.tmp`);
  mkdirSync(dirname(path), { recursive: true, mode: mode === PRIVATE ? 0o700 : 0o777 });
  try {
    writeFileSync(draft, content, { flag: "wx", flush: true, mode: mode === "usual" ? 0o666 : PRIVATE });
    if (mode !== "usual") chmodSync(draft, mode);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
