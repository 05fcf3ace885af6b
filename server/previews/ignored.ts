// What git ignores is where a project keeps its secrets and its data, so a folder preview leaves it out.
import { basename, dirname, join } from "node:path";
import { ignoredAmong, trackedIn } from "../workspace/git.ts";
import { workingTreeOf } from "../workspace/project.ts";

/** Stands for every file in a folder, since only a rule such as `dist/*` would match it. */
const ANY_FILE = "any-file-that-no-rule-names";

/**
 * Whether a visitor is kept from `path`, which lies in the published folder `dir`. A build folder is ignored
 * as a whole, and whoever published it by name meant its files.
 */
export async function isHiddenByGit(dir: string, path: string): Promise<boolean> {
  const tree = workingTreeOf(dirname(path));
  if (!tree) return false;
  const isNested = tree.length > dir.length;
  if (isNested) return (await ignoredAmong(tree, [path])).has(path) || isHiddenByGit(dir, tree);

  const anyFile = join(dir, ANY_FILE);
  const ignored = await ignoredAmong(tree, dir === tree ? [path] : [path, dir, anyFile]);
  if (!ignored.has(path) || ignored.has(dir)) return false;
  if (!ignored.has(anyFile)) return true;
  // Rules that ignore everything and then name exceptions also match any file, but such a folder holds source.
  return (await trackedIn(dir)).some((name) => !basename(name).startsWith("."));
}
