import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../files/text-file.ts";
import { gitFolderOf } from "./project.ts";

export interface Unfinished {
  operation: string;
  /** The branch that a rebase will move, or the branch or commit that a bisect will return to. Meanwhile HEAD is detached. */
  branch?: string;
}

const MARKERS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
  BISECT_START: "bisect",
};

/** The merge, rebase or the like that has stopped halfway in a working tree, given git's folder for that tree. */
export function unfinishedIn(gitFolder: string): Unfinished | undefined {
  const [marker, operation] =
    Object.entries(MARKERS).find(([name]) => existsSync(join(gitFolder, name))) ?? [];
  if (!marker || !operation) return undefined;
  if (operation === "bisect")
    return { operation, branch: readText(join(gitFolder, marker)).trim() || undefined };
  const named = operation === "rebase" ? readText(join(gitFolder, marker, "head-name")) : "";
  return { operation, branch: /^refs\/heads\/(.+)/.exec(named)?.[1] };
}

/** The name of that operation, for the working tree that holds a folder. */
export function unfinishedAt(folder: string): string | undefined {
  const own = gitFolderOf(folder);
  return own && unfinishedIn(own)?.operation;
}
