// What git ignores is where a project keeps its secrets and its data, so a folder preview leaves it out.
import { basename, dirname, join } from "node:path";
import { isInside } from "../../platform/files/confine.ts";
import { createGit, splitNames } from "../../platform/git/git.ts";
import { ignoredUnder } from "../../platform/git/ignore-rules.ts";
import { workingTreeOf } from "../../platform/git/project.ts";

/** Stands for every file in a folder, since only a rule such as `dist/*` would match it. */
const ANY_FILE = "any-file-that-no-rule-names";

/**
 * Whether a visitor is kept from `path`, which lies in the published folder `dir` of the conversation's `folder`.
 * A build folder is ignored as a whole, and whoever published it by name meant its files.
 */
export async function isHiddenByGit(folder: string, dir: string, path: string): Promise<boolean> {
  const tree = workingTreeOf(dirname(path));
  if (tree && tree.length > dir.length)
    return (await ignoredUnder(folder, tree, [path])).has(path) || isHiddenByGit(folder, dir, tree);

  const anyFile = join(dir, ANY_FILE);
  // Where there is no repository, or it ignores all of `dir`, the rules further in still count.
  const tops = tree ? [tree, folder, dir].filter((top) => isInside(tree, top)) : [folder, dir];
  for (const top of new Set(tops)) {
    const ignored = await ignoredUnder(folder, top, top === dir ? [path, anyFile] : [path, dir, anyFile]);
    if (!ignored.has(path)) return false;
    if (ignored.has(dir)) continue;
    if (!ignored.has(anyFile) || dir === tree) return true;
    // Rules that ignore everything and then name exceptions also match any file, but such a folder holds source.
    if (!tree) return dir === folder;
    const tracked = splitNames(await createGit(folder).text(["ls-files", "-z"], { cwd: dir }));
    return tracked.some((name) => !basename(name).startsWith("."));
  }
  return false;
}
