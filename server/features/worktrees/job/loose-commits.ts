// Finds the commits that would go with git's folder for a worktree or a submodule.
import type { SyncGit } from "../sync-git.ts";

/**
 * Where a detached HEAD stood when it was switched away after work had been done on it, latest first. The rest of HEAD's
 * log is left out, since every amend and rebase leaves commits there that nobody wants.
 */
export function leftBehind(git: SyncGit): string[] {
  const log = git.ask("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--") ?? "";
  const tips = new Set<string>();
  let hasMoved = false;
  for (const entry of log.split("\n").reverse()) {
    // Git names a branch by its name here, and a detached HEAD by its commit.
    const [, to, from] = /^(\w+) checkout: moving from (\S+) to /.exec(entry) ?? [];
    if (from === undefined) hasMoved = true;
    else if (from !== to) {
      if (hasMoved && /^[0-9a-f]{40,}$/.test(from) && git.commitOf(from)) tips.add(from);
      hasMoved = false;
    }
  }
  return [...tips].reverse();
}

/** Commits that these have, and that no branch or tag has. */
export function countLoose(git: SyncGit, tips: string[]): number {
  return Number(git.line("rev-list", "--count", ...tips, "--not", "--branches", "--remotes", "--tags"));
}

export function unpushedIn(git: SyncGit): string[] {
  return git
    .text("rev-list", "--all", ...leftBehind(git), "--not", "--remotes")
    .split("\n")
    .filter(Boolean);
}
