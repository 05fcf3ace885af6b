import { resolve } from "node:path";
import { destinationOf } from "../../platform/files/confine.ts";

/** Where writes to these paths would land, or an empty list if that is uncertain for any of them. */
export function realPaths(cwd: string, paths: string[]): string[] {
  // Programs disagree on what `~` means, and on `..` after a link.
  if (paths.some((path) => path.startsWith("~") || path.split("/").includes(".."))) return [];
  try {
    const destinations = paths.map((path) => destinationOf(resolve(cwd, path)));
    return destinations.some(({ problem }) => problem) ? [] : destinations.map(({ path }) => path);
  } catch {
    // A NUL in a path, or a failing disk. The empty list leaves the decision to the owner.
    return [];
  }
}
