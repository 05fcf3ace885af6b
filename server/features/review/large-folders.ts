// Makes one entry of a large folder that git does not track, so that a `node_modules` does not crowd out the real edits.
import { type ChangedFile, reviewLimits } from "../../../shared/features/changes.ts";
import { raw, readable } from "../../platform/files/raw-paths.ts";
import { type Git, rawNamesIn } from "../../platform/git/git.ts";
import { paced } from "../../platform/pace.ts";

/** The files' paths are raw. As in `git status`, the entry is the topmost folder with nothing tracked in it, but below `under`. */
export async function foldLargeFolders<File extends Pick<ChangedFile, "path" | "status">>(
  git: Git,
  files: File[],
  under = "",
): Promise<{ folders: ChangedFile[]; rest: File[] }> {
  const crowded = await crowdedTops(files);
  if (crowded.length === 0) return { folders: [], rest: files };
  const tracked = await trackedFolders(git, crowded);
  const depth = raw(under).length;
  const byFolder = new Map<string | undefined, File[]>();
  for await (const file of paced(files)) {
    const topmost = foldersAbove(file.path).find((folder) => folder.length > depth && !tracked.has(folder));
    byFolder.getOrInsertComputed(topmost, () => []).push(file);
  }

  const folders: ChangedFile[] = [];
  const rest: File[][] = [];
  for (const [folder, inside] of byFolder) {
    if (folder === undefined || inside.length <= reviewLimits.folderFiles) rest.push(inside);
    else {
      const status = (["added", "deleted"] as const).find((each) =>
        inside.every((file) => file.status === each),
      );
      folders.push({
        path: readable(folder),
        status: status ?? "modified",
        added: 0,
        removed: 0,
        opaque: "folder",
        files: inside.length,
      });
    }
  }
  return { folders, rest: rest.flat() };
}

/** The folders at the top that hold enough of the files for anything in them to be folded. */
async function crowdedTops(files: { path: string }[]): Promise<string[]> {
  const counts = new Map<string, number>();
  for await (const { path } of paced(files)) {
    const top = path.slice(0, path.indexOf("/") + 1);
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  return [...counts].flatMap(([top, count]) => (top && count > reviewLimits.folderFiles ? top : []));
}

async function trackedFolders(git: Git, within: string[]): Promise<Set<string>> {
  // A name that is not UTF-8 cannot be passed, so then git lists everything.
  const pathspecs = within.every((top) => raw(readable(top)) === top) ? within.map(readable) : [];
  const { bytes } = await git.run(["ls-files", "--cached", "-z", "--", ...pathspecs]);
  const tracked = new Set<string>();
  for await (const path of paced(rawNamesIn(bytes))) {
    if (tracked.has(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) continue;
    for (const folder of foldersAbove(path)) tracked.add(folder);
  }
  return tracked;
}

/** The topmost first. */
function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index));
}
