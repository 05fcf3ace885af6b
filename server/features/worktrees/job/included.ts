// Copies the ignored files that `.worktreeinclude` names, which a checkout would lack.
import { constants, cpSync, existsSync, lstatSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { destinationOf } from "../../../platform/files/confine.ts";
import { statsAt } from "../../../platform/files/stats.ts";
import { inertGit } from "../sync-git.ts";
import type { Site } from "./site.ts";

export interface Included {
  from: string;
  names: string[];
}

/** Only a new worktree copies from another worktree. Later its copies are compared with the owner's, and come from there. */
export function findIncluded({ copies_from, source, order }: Site): Included {
  const from = order.isNew && existsSync(copies_from) ? copies_from : source;
  const list = join(from, ".worktreeinclude");
  if (!existsSync(list) || !existsSync(join(from, ".git"))) return { from, names: [] };
  const git = inertGit(from);
  // Git reads the list as it reads a .gitignore, which may have a byte order mark and CRLF line ends.
  const named = git.names("ls-files", "-z", "--others", "--ignored", `--exclude-from=${list}`);
  const ignored = new Set(git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard"));
  // A name that ends in a slash is a repository of its own.
  return { from, names: named.filter((name) => ignored.has(name) && !name.endsWith("/")) };
}

export function hasChangedSince({ from, names }: Included, time: number): boolean {
  return names.some((name) => lstatSync(join(from, name)).ctimeMs > time);
}

/** It never replaces a file, nor writes through a link that the checkout has in a folder's place. */
export function copyIncluded({ from, names }: Included, top: string): void {
  for (const name of names) {
    const target = join(top, name);
    const { path, problem } = destinationOf(target);
    if (problem || path !== target || statsAt(target) || !statsAt(join(from, name))) continue;
    mkdirSync(dirname(target), { recursive: true });
    const options = { verbatimSymlinks: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };
    cpSync(join(from, name), target, options);
  }
}
