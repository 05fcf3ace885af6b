import { lstatSync } from "node:fs";
import { join } from "node:path";
import { fileLimits } from "../../../shared/features/files.ts";
import { readText } from "../../platform/files/text-file.ts";

const MARKER = /^(<{7}|>{7})( |$)/m;

/**
 * Of the entries that `git ls-files --unmerged -z` printed in a folder, the files that still hold conflict markers.
 * One that was mended and not staged counts as resolved, since a commit stages it.
 */
export function conflictsIn(folder: string, entries: string[]): string[] {
  const names = new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  return [...names].filter((name) => {
    const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
    if (!stats?.isFile()) return false;
    return stats.size > fileLimits.comparedBytes || MARKER.test(readText(join(folder, name)));
  });
}
