// A project is a repository with all its worktrees, or a plain folder.
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { hasCode } from "../../../shared/http/errors.ts";
import { isInside, realPathOf } from "../files/confine.ts";

/** The top of the working tree that holds this folder, if one does. */
export function workingTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git", "HEAD")) || pathNamedIn(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : workingTreeOf(dirname(folder));
}

/** The same, unless the home folder is in it. A repository of dotfiles does not make one project of all the folders there. */
export function repositoryTopOf(folder: string): string | undefined {
  const top = isAbsolute(folder) ? workingTreeOf(folder) : undefined;
  return top && !isInside(top, realPathOf(homedir()) ?? homedir()) ? top : undefined;
}

/** The folder that stands for the project: a repository's main working tree, or the plain folder itself. */
export function projectOf(folder: string): string {
  const top = repositoryTopOf(folder);
  return top ? (mainTreeOf(top) ?? top) : folder;
}

/** A folder, its working tree and the main one. An agent may have written to any, so no program is taken from them. */
export function foldersOfProject(folder: string): string[] {
  const top = repositoryTopOf(folder);
  return top ? [folder, top, mainTreeOf(top) ?? top] : [folder];
}

/** Git's own folder for the working tree that holds this folder. */
export function gitFolderOf(folder: string): string | undefined {
  const top = workingTreeOf(folder);
  return top && (pathNamedIn(join(top, ".git")) ?? join(top, ".git"));
}

/** The branch that is checked out where this folder lies. Undefined outside a repository, or if HEAD is detached. */
export function branchOf(folder: string): string | undefined {
  const own = gitFolderOf(folder);
  // A repository that keeps its refs in a reftable has the name `.invalid` here.
  return own && /^ref: refs\/heads\/([^.].*)/.exec(readIfFile(join(own, "HEAD")) ?? "")?.[1];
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
  const named = readIfFile(file)?.replace(/^gitdir: /, "");
  return named === undefined ? undefined : realPathOf(resolve(dirname(file), named.trimEnd()));
}

/** A job may move a worktree at any moment, so the file can go between the look and the read. */
function readIfFile(path: string): string | undefined {
  if (!statSync(realPathOf(path) ?? "", { throwIfNoEntry: false })?.isFile()) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}
