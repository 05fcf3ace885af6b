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
  // A repository of dotfiles must not make one project of everything in the home folder.
  if (!top || isInside(top, realPathOf(homedir()) ?? homedir())) return folder;
  return mainTreeOf(top) ?? top;
}

/**
 * Git takes a `.git` file at its word, so a downloaded folder could claim to be a worktree of a trusted
 * repository. It counts as one only if that repository names it in return.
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
