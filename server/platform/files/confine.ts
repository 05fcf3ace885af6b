import { realpathSync } from "node:fs";
import { resolve, sep } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";
import { expandTilde } from "../config/home.ts";

/** A conversation's folder, less the relay's home if that lies inside it. Both are real paths. */
export interface Bounds {
  folder: string;
  home: string;
}

export type Location = { found: "inside"; path: string } | { found: "outside" | "nothing" };

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Undefined if nothing that the relay may reach is there. */
export function realPathOf(path: string): string | undefined {
  if (path.includes("\0")) return undefined;
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG", "ELOOP", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}

/** Follows every symbolic link. It does not tell whether something exists outside the bounds. */
export function locate({ folder, home }: Bounds, given: string): Location {
  const written = resolve(folder, expandTilde(given));
  const path = realPathOf(written);
  if (path === undefined) return { found: isInside(folder, written) ? "nothing" : "outside" };
  const isRelays = isInside(home, path) && (folder === home || !isInside(home, folder));
  return isInside(folder, path) && !isRelays ? { found: "inside", path } : { found: "outside" };
}
