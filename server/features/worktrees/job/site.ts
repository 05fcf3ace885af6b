// The worktree that a job works on, with ways to run git there and to delete safely.
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { hasCode } from "../../../../shared/http/errors.ts";
import { readText } from "../../../platform/files/text-file.ts";
import { type GitEnvironment, gitEnvironment } from "../../../platform/git/git.ts";
import { type KnownBranch, LIST_BRANCHES, parseBranches } from "../branches.ts";
import { annexOf } from "../places.ts";
import { createSyncGit, inertGit, type SyncGit } from "../sync-git.ts";
import type { Order, Report } from "./order.ts";

export type Site = ReturnType<typeof createSite>;

const USUAL_TRANSPORTS = "https:http:ssh:git";

/** A git with the owner's environment and filters, which may fetch. Hooks are still off. */
function ownersGit(cwd: string): SyncGit {
  const settings = {
    ...gitEnvironment(),
    GIT_NO_LAZY_FETCH: "0",
    GIT_ALLOW_PROTOCOL: allowedTransports(cwd),
  };
  return createSyncGit(cwd, { ...(process.env as GitEnvironment), ...settings });
}

function allowedTransports(cwd: string): string {
  const allowsFiles = createSyncGit(cwd).ask("config", "protocol.file.allow") === "always";
  return process.env.GIT_ALLOW_PROTOCOL ?? (allowsFiles ? `${USUAL_TRANSPORTS}:file` : USUAL_TRANSPORTS);
}

export function createSite(order: Order) {
  const { path, git_dir: gitDir, project } = order.worktree;
  const annex = annexOf(path);
  const report: Report = { action: order.action, notices: [], isTrusted: order.isTrusted };

  /** For refs and objects. It needs no working tree, so it serves a bare repository too. */
  function repository(): SyncGit {
    if (!existsSync(gitDir))
      throw new Error(`Its repository is no longer at ${project}. Move that back first.`);
    return inertGit(gitDir, { GIT_DIR: gitDir });
  }

  /** Git's own folders for a working tree that is, or was, at this place. */
  function entriesFor(place: string): string[] {
    const entries = join(gitDir, "worktrees");
    return (existsSync(entries) ? readdirSync(entries) : [])
      .map((name) => join(entries, name))
      .filter((entry) => resolve(entry, readText(join(entry, "gitdir")).trimEnd()) === join(place, ".git"));
  }

  function discard(...paths: string[]): void {
    removeTree(annex.trash);
    for (const each of paths.filter((one) => existsSync(one))) {
      mkdirSync(annex.folder, { recursive: true });
      renameSync(each, annex.trash);
      removeTree(annex.trash);
    }
  }

  return {
    ...order.worktree,
    order,
    annex,
    report,
    /** It keeps the commit and the staged files of a worktree that is put away from git's garbage collection. */
    keepRef: `refs/beckon/worktrees/${order.worktree.id}`,
    repository,
    branches: (): KnownBranch[] => parseBranches(repository().text(...LIST_BRANCHES)),
    /** For commands that write files. */
    writer: (cwd: string): SyncGit => (report.isTrusted ? ownersGit(cwd) : inertGit(cwd)),
    entriesFor,
    /** Git forgets the working tree at this place, which frees its branch. */
    unregister(place: string): void {
      // Moved aside first: with its `gitdir` file gone, a half-deleted entry could not be found again.
      const aside = join(gitDir, `beckon-trash-${order.worktree.id}`);
      removeTree(aside);
      for (const entry of entriesFor(place)) {
        renameSync(entry, aside);
        removeTree(aside);
      }
    },
    discard,
  };
}

/** The names of all but folders, at every depth. */
export function filesIn(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

export function removeTree(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "ENOTEMPTY")) throw error;
    // Some package managers make their folders read-only.
    Bun.spawnSync(["chmod", "-R", "u+rwX", path], { cwd: dirname(path) });
    rmSync(path, { recursive: true, force: true });
  }
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST", "ENOENT", "ENOTDIR", "EACCES", "EBUSY")) throw error;
  }
}
