import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Where writes to these paths would land, or an empty list if that is uncertain for any of them. */
export function realPaths(cwd: string, paths: string[]): string[] {
  // Programs disagree on what `~` means, and on `..` after a link.
  if (paths.some((path) => path.startsWith("~") || path.split("/").includes(".."))) return [];
  try {
    return paths.map((path) => realPath(resolve(cwd, path)));
  } catch {
    // A link that leads nowhere, a loop of links, or a folder that cannot be read.
    return [];
  }
}

function realPath(path: string): string {
  const exists = lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  return exists ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}
