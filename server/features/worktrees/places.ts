// Where worktrees lie on disk. Beside each is a hidden folder of Beckon's, called its annex.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { expandTilde } from "../../platform/config/home.ts";
import { destinationOf } from "../../platform/files/confine.ts";
import type { WorktreeFacts } from "./worktree-table.ts";

const ANNEX_SUFFIX = ".beckon";

/** `home` tells this relay's worktrees from those of another that is given the same folder. */
export interface AnnexRecord {
  home: string;
  worktree: WorktreeFacts;
}

export function defaultRoot(home: string): string {
  return `${home}-worktrees`;
}

/** A real path, although it need not exist yet. */
export function rootOf(home: string, configured: string | undefined): string {
  return destinationOf(resolve(expandTilde(configured ?? defaultRoot(home)))).path;
}

export function annexOf(path: string) {
  const folder = join(dirname(path), `.${basename(path)}${ANNEX_SUFFIX}`);
  return {
    folder,
    record: join(folder, "worktree.json"),
    /** A checkout that is not yet whole. Git names its own folder for a worktree after the last part. */
    draft: join(folder, "draft", basename(path)),
    /** It is there until the submodules and the hook have had their turn. */
    unfinished: join(folder, "unfinished"),
    /** While the worktree is put away: its files, git's folder for it, and the list of what was left out. */
    files: join(folder, "files"),
    git: join(folder, "git"),
    manifest: join(folder, "manifest.json"),
    /** While the set-up command runs again: copies of what was kept. */
    spares: join(folder, "spares"),
    spareList: join(folder, "spares.json"),
    /** What was written over them, and those that could not be put back. Only Remove deletes it. */
    replaced: join(folder, "replaced"),
    /** Whatever is to be deleted moves here first, so that nothing is ever found half deleted. */
    trash: join(folder, "trash"),
  };
}

/** Its uncommitted work may yet be put back as it was before the set-up command. */
export function hasSpares(path: string): boolean {
  return existsSync(annexOf(path).spareList);
}

/** The worktrees of this relay that have something on disk. */
export function findOnDisk(home: string, root: string): WorktreeFacts[] {
  const foldersIn = (parent: string): string[] =>
    readdirSync(parent, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(parent, name));
  if (!existsSync(root)) return [];
  return foldersIn(root)
    .flatMap(foldersIn)
    .filter((folder) => folder.endsWith(ANNEX_SUFFIX) && existsSync(join(folder, "worktree.json")))
    .flatMap((folder) => {
      const record: AnnexRecord = JSON.parse(readFileSync(join(folder, "worktree.json"), "utf8"));
      return record.home === home && annexOf(record.worktree.path).folder === folder ? record.worktree : [];
    });
}
