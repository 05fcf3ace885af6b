// Follows symbolic links, to tell where a path really leads and whether that is inside a folder.
import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";
import { expandTilde } from "../config/home.ts";

/** What may be read: a conversation's folder, except the relay's home if that lies inside it. Both are real paths. */
export interface Bounds {
  folder: string;
  home: string;
}

export type Location = { found: "inside"; path: string } | { found: "outside" | "nothing" };

export interface Destination {
  path: string;
  /**
   * With `broken link`, `path` is a link that dangles or loops. With `unreachable`, a part of it could not be
   * examined: it is closed to the relay, too long, or below a file.
   */
  problem?: "broken link" | "unreachable";
}

const UNREACHABLE = ["ENOENT", "ENOTDIR", "ENAMETOOLONG", "ELOOP", "EACCES", "EPERM"];

/** Compares the text only, so resolve links first. A folder is inside itself. */
export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Undefined if the path does not exist, or the relay cannot reach it. */
export function realPathOf(path: string): string | undefined {
  if (path.includes("\0")) return undefined;
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (hasCode(error, ...UNREACHABLE)) return undefined;
    throw error;
  }
}

/** Where a write to this absolute path would land. The file, and folders above it, need not exist yet. */
export function destinationOf(path: string): Destination {
  const real = realPathOf(path);
  if (real) return { path: real };
  const problem = problemAt(path);
  if (problem === "broken link") return { path, problem };
  const parent = destinationOf(dirname(path));
  if (parent.problem === "broken link") return parent;
  return { path: join(parent.path, basename(path)), problem: problem ?? parent.problem };
}

/** Why a path has no real path. Undefined if it simply does not exist. */
function problemAt(path: string): Destination["problem"] {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats && (stats.isSymbolicLink() ? "broken link" : "unreachable");
  } catch (error) {
    if (hasCode(error, ...UNREACHABLE)) return "unreachable";
    throw error;
  }
}

/** Finds an existing path within the bounds. A path that is written as outside is `outside`, whether or not it exists. */
export function locate({ folder, home }: Bounds, given: string): Location {
  const written = resolve(folder, expandTilde(given));
  const path = realPathOf(written);
  if (path === undefined) return { found: isInside(folder, written) ? "nothing" : "outside" };
  const isRelays = isInside(home, path) && (folder === home || !isInside(home, folder));
  return isInside(folder, path) && !isRelays ? { found: "inside", path } : { found: "outside" };
}
