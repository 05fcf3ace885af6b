import { join } from "node:path";
import { fileLimits } from "../../../shared/features/files.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { readText } from "../../platform/files/text-file.ts";
import { type Git, splitNames } from "../../platform/git/git.ts";
import { gitFolderOf, workingTreeOf } from "../../platform/git/project.ts";

const MARKER = /^(<{7}|>{7})( |$)/m;

/**
 * The files of the whole working tree that are still in conflict. An unmerged one is while it holds markers, or is as
 * the merge left it: a picture, or a file that one side deleted, gets no markers. One that was mended need not be
 * staged, since a commit stages it, and one that was staged with its markers is not mended.
 */
export async function findConflicts(git: Git, folder: string): Promise<string[]> {
  const top = workingTreeOf(folder) ?? folder;
  const mergedAt = statsAt(join(gitFolderOf(top) ?? top, "MERGE_HEAD"))?.ctimeMs;

  async function list(option: string): Promise<Set<string>> {
    const entries = splitNames(await git.text(["ls-files", option, "-z"], { cwd: top }));
    return new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  }

  const unmerged = await list("--unmerged");
  const staged = mergedAt ? await list("--resolve-undo") : [];
  return [...new Set([...unmerged, ...staged])].filter((name) => {
    const stats = statsAt(join(top, name));
    if (stats && unmerged.has(name) && stats.ctimeMs <= (mergedAt ?? 0)) return true;
    if (!stats?.isFile()) return false;
    return stats.size > fileLimits.comparedBytes
      ? unmerged.has(name)
      : MARKER.test(readText(join(top, name)));
  });
}
