import type { Git } from "./git.ts";

/** What a worktree was made from. The ref may have moved on since, or be gone. */
export interface WorktreeBase {
  ref?: string;
  commit: string;
}

/** Where the branch left its base. */
export interface BranchPoint {
  commit: string;
  /** The base, as a person would name it. */
  base: string;
  /** The base's full ref, or a commit if it has none. */
  ref: string;
}

/**
 * Outside a worktree of Beckon's the base is the default branch, and on the default branch itself
 * its upstream. Undefined if there is none, or it shares no history with HEAD.
 */
export async function findBranchPoint(git: Git, chosen?: WorktreeBase): Promise<BranchPoint | undefined> {
  return pointAmong(git, chosen ? [chosen.ref ?? chosen.commit, chosen.commit] : await usualBases(git));
}

async function usualBases(git: Git): Promise<string[]> {
  const [head, remote] = await Promise.all([
    git.line("symbolic-ref", "--quiet", "HEAD"),
    git.line("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"),
  ]);
  const usual =
    remote ??
    (await git.line(
      "for-each-ref",
      "--count=1",
      "--format=%(refname)",
      "refs/heads/main",
      "refs/heads/master",
    ));
  const name = usual?.replace(/^refs\/(heads|remotes\/origin)\//, "");
  if (name && head !== `refs/heads/${name}`) return [`refs/heads/${name}`, `refs/remotes/origin/${name}`];
  const upstream = head && (await git.line("for-each-ref", "--format=%(upstream)", head));
  return upstream ? [upstream] : [];
}

/** Given two names for the base, such as a local branch and its remote one, git finds the later point. */
async function pointAmong(git: Git, names: string[]): Promise<BranchPoint | undefined> {
  const tips = await Promise.all(
    names.map((name) => git.line("rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`)),
  );
  const base = names.find((_, index) => tips[index]);
  const commit = base && (await git.line("merge-base", "HEAD", ...tips.filter((tip) => tip !== undefined)));
  if (!base || !commit) return undefined;
  return {
    commit,
    ref: base,
    base: base.replace(/^refs\/(heads|remotes|tags)\/|(?<=^[\da-f]{7})[\da-f]{33,}$/, ""),
  };
}
