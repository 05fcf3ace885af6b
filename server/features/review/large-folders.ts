// Makes one entry of a large folder that git does not track, so that a `node_modules` does not crowd out the real edits.
import { type ChangedFile, reviewLimits } from "../../../shared/features/changes.ts";
import { raw, readable } from "../../platform/files/raw-paths.ts";
import { type Git, splitNames } from "../../platform/git/git.ts";

/** The files' paths are raw. As in `git status`, the entry is the topmost folder with nothing tracked in it, but below `under`. */
export async function foldLargeFolders<File extends Pick<ChangedFile, "path" | "status">>(
  git: Git,
  files: File[],
  under = "",
): Promise<{ folders: ChangedFile[]; rest: File[] }> {
  if (files.length <= reviewLimits.folderFiles) return { folders: [], rest: files };
  const index = await git.run(["ls-files", "--cached", "-z"]);
  const tracked = new Set(splitNames(index.bytes.toString("latin1")).flatMap(foldersAbove));
  const depth = raw(under).length;
  const byFolder = Map.groupBy(files, ({ path }) =>
    foldersAbove(path).find((folder) => folder.length > depth && !tracked.has(folder)),
  );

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

/** The topmost first. */
function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index));
}
