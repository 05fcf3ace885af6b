// A project is a repository with all its worktrees, or a plain folder.
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { isInside, realPathOf } from "../files/confine.ts";

/** The top of the working tree that holds this folder, if one does. */
export function workingTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git", "HEAD")) || pathNamedIn(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : workingTreeOf(dirname(folder));
}

/** The folder that stands for the project: a repository's main working tree, or the plain folder itself. */
export function projectOf(folder: string): string {
  const top = workingTreeOf(folder);
  // If the home folder is itself a repository, as for dotfiles, the folders in it are still separate
  // projects.
  if (!top || isInside(top, realPathOf(homedir()) ?? homedir())) return folder;
  return mainTreeOf(top) ?? top;
}

/**
 * The main working tree of a linked worktree. A downloaded folder could have a `.git` file that claims to
 * belong to a trusted repository, so the claim counts only if that repository also lists this folder.
 */
function mainTreeOf(top: string): string | undefined {
  const entry = pathNamedIn(join(top, ".git"));
  if (!entry || basename(dirname(entry)) !== "worktrees") return undefined;
  if (pathNamedIn(join(entry, "gitdir")) !== join(top, ".git")) return undefined;
  const repository = dirname(dirname(entry));
  return basename(repository) === ".git" ? dirname(repository) : repository;
}

function pathNamedIn(file: string): string | undefined {
  if (!statSync(realPathOf(file) ?? "", { throwIfNoEntry: false })?.isFile()) return undefined;
  const named = readFileSync(file, "utf8").replace(/^gitdir: /, "");
  return realPathOf(resolve(dirname(file), named.trimEnd()));
}
