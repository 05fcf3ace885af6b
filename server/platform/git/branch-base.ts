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
  /** The commits that the base is at, here and on its remote. Nothing that they hold is the branch's own work. */
  tips: string[];
}

/**
 * Outside a worktree of Beckon's the base is the default branch, and on the default branch itself
 * its upstream. Undefined if there is none, or it shares no history with HEAD.
 */
export async function findBranchPoint(git: Git, chosen?: WorktreeBase): Promise<BranchPoint | undefined> {
  if (!chosen) return pointAmong(git, await usualBases(git));
  const names = chosen.ref ? [chosen.ref, await remoteNameOf(git, chosen.ref)] : [];
  return pointAmong(git, names, chosen.commit);
}

/** A branch may be updated from the remote while the local base stays behind. */
async function remoteNameOf(git: Git, ref: string): Promise<string> {
  const name = ref.replace(/^refs\/heads\//, "");
  const upstream = await git.line("for-each-ref", "--count=1", "--format=%(upstream)", `refs/heads/${name}`);
  return upstream ?? `refs/remotes/origin/${name}`;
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

/**
 * Given two names for the base, such as a local branch and its remote one, git finds the later point. `start`
 * is the commit that a worktree began at, which stands for a base that is gone.
 */
async function pointAmong(git: Git, refs: string[], start?: string): Promise<BranchPoint | undefined> {
  const names = start ? [...refs, start] : refs;
  const found = await Promise.all(names.map(git.commitOf));
  const known = found.filter((tip) => tip !== undefined);
  const base = names.find((_, index) => found[index]);
  const commit = base && (await git.line("merge-base", "HEAD", ...known));
  if (!base || !commit) return undefined;
  return {
    commit,
    tips: base === start ? known : found.slice(0, refs.length).filter((tip) => tip !== undefined),
    ref: base,
    base: base.replace(/^refs\/(heads|remotes|tags)\/|(?<=^[\da-f]{7})[\da-f]{33,}$/, ""),
  };
}
