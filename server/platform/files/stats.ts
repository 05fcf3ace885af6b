import { lstatSync, type Stats } from "node:fs";
import { hasCode } from "../../../shared/http/errors.ts";

/** Of a link itself, not of where it leads. Undefined if nothing is there. */
export function statsAt(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, "ENOTDIR", "ENAMETOOLONG", "ELOOP")) return undefined;
    throw error;
  }
}

/** Changes whenever the file does. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join(":") : "";
}

/** While a command runs in an agent's sandbox, an empty read-only file stands at each dot-path that it may not make. */
export function isPlaceholder(stats: Stats | undefined): boolean {
  return stats?.isFile() === true && stats.size === 0 && (stats.mode & 0o222) === 0;
}
