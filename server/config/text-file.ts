import { existsSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";

/** Empty if there is no such file. TextDecoder drops a byte order mark. */
export function readText(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

/** All or nothing, with mode 0600, and through a symbolic link if the file is one. */
export function writePrivately(path: string, text: string): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, target);
}
