// Push, update, and the merge that needs no host. None of them forces anything or rewrites a commit.
import { unfinishedAt } from "../../../platform/git/unfinished.ts";
import { trackingRef } from "../position.ts";
import { Failure, type StepOf } from "./order.ts";
import type { OwnersGit } from "./owners-git.ts";

const IN_THE_WAY = /would be overwritten by merge/;

export async function push(
  git: OwnersGit,
  { branch, remote }: { branch: string; remote: string },
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const pushed = commitAt(git, ref) ?? "";
  const refused = (): Failure =>
    new Failure("agent", "Nothing was pushed: a hook refused it. The reason is above.");
  // In a fork, a branch may track its namesake on one remote and be pushed to another.
  const upstream = git.ask("config", `branch.${branch}.merge`) === ref ? [] : ["--set-upstream"];
  try {
    await git.run(["push", ...upstream, "--", remote, `${ref}:${ref}`], refused);
  } catch (error) {
    // Once those commits are known here, Update is the next step.
    if (error instanceof Failure && error.remedy === "update") git.ask(...fetching(remote, [branch]));
    throw error;
  }
  // A clone of a single branch keeps track of no other, so this one would look unpushed for ever.
  const tracking = trackingRef(remote, branch);
  if (!git.ask("for-each-ref", `--contains=${pushed}`, tracking)) git.ask("update-ref", tracking, pushed);
}

/** Merges what the remote has of this branch, and then the base. */
export async function update(git: OwnersGit, step: StepOf<"update">): Promise<void> {
  const { branch, remote, base } = step;
  const own = remote ? [{ remote, name: branch }] : [];
  const wanted = [...own, ...(base?.remote ? [{ remote: base.remote, name: base.name }] : [])];
  for (const [from, branches] of Map.groupBy(wanted, (each) => each.remote)) {
    const failed = (): Failure =>
      new Failure("owner", `Nothing could be fetched from ${from}. The reason is above.`);
    await git.run(
      fetching(
        from,
        branches.map(({ name }) => name),
      ),
      failed,
    );
  }
  const before = commitAt(git, "HEAD");
  await joinSquash(git, step);
  const refs = [...wanted.map((each) => trackingRef(each.remote, each.name)), ...(base?.refs ?? [])];
  for (const ref of refs) await mergeIn(git, branch, ref);
  if (commitAt(git, "HEAD") === before) console.log(`${branch} is up to date.`);
}

/**
 * Git cannot tell that a squash or a rebase holds the pull request's commits, so further work on the same lines would
 * conflict with itself. A merge of the two that has the base's files tells it.
 */
async function joinSquash(git: OwnersGit, { branch, base, pullRequest }: StepOf<"update">): Promise<void> {
  if (!pullRequest?.mergeCommit || pullRequest.base !== base?.name) return;
  const { number, head, mergeCommit } = pullRequest;
  const isSquashed = commitAt(git, mergeCommit) && !holds(git, mergeCommit, head);
  if (!isSquashed || !holds(git, "HEAD", head) || holds(git, "HEAD", mergeCommit)) return;
  const signing = git.ask("config", "--type=bool", "commit.gpgSign") === "true" ? ["-S"] : [];
  const parents = ["-p", head, "-p", mergeCommit];
  const message = `Record that ${base.name} has #${number}`;
  const joined = git.read(["commit-tree", ...signing, ...parents, "-m", message, `${mergeCommit}^{tree}`]);
  await mergeIn(git, branch, joined.trim(), base.name);
}

/**
 * The base is first merged into the branch, where the agent can mend a conflict and hooks find the project set up.
 * The base itself then only moves forward, so the checkout that has it is never left in the middle of a merge.
 */
export async function mergeHere(git: OwnersGit, { branch, head, base }: StepOf<"merge_here">): Promise<void> {
  if (commitAt(git, "HEAD") !== head)
    throw new Failure(
      "owner",
      `${branch} has moved since you looked at it. Review its changes, and merge again.`,
    );
  const ref = `refs/heads/${base.name}`;
  const checkout = git.ask("for-each-ref", "--format=%(worktreepath)", ref);
  const unfinished = checkout && unfinishedAt(checkout);
  if (unfinished)
    throw new Failure("owner", `A ${unfinished} is in progress in ${checkout}. Finish it first.`);
  let merged = head;
  for (const each of base.refs) if (await mergeIn(git, branch, each)) merged = commitAt(git, "HEAD") ?? head;

  const failed = (said: string): Failure =>
    new Failure(
      "owner",
      IN_THE_WAY.test(said)
        ? `Uncommitted work in ${checkout} is in the way, and was left alone. Commit or stash it there, and merge again.`
        : `${base.name} was left as it is. The reason is above.`,
    );
  const inCheckout = ["merge", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", merged];
  // A fetch moves a branch only forward, and not while a rebase or a bisect has it.
  const asRef = [
    "fetch",
    "--quiet",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    ".",
    `${merged}:${ref}`,
  ];
  await git.run(checkout ? ["-C", checkout, ...inCheckout] : asRef, failed);
  console.log(`Merged ${branch} into ${base.name}.`);
}

/** The arguments that fetch these branches. As patterns, they are no error for one that the remote lacks. */
export function fetching(remote: string, branches: string[]): string[] {
  const refspecs = branches.map((name) => `+refs/heads/${name}*:${trackingRef(remote, name)}*`);
  return ["fetch", "--no-prune", "--", remote, ...refspecs];
}

/** False if there was nothing to merge. */
async function mergeIn(
  git: OwnersGit,
  branch: string,
  ref: string,
  name = ref.replace(/^refs\/(heads|remotes)\//, ""),
): Promise<boolean> {
  if (!commitAt(git, ref) || holds(git, "HEAD", ref)) return false;
  // These outrank settings under which the merge would not be made, or would stash the owner's work.
  const flags = ["--ff", "--commit", "--no-squash", "--no-edit", "--no-autostash", "--no-overwrite-ignore"];
  await git.run(["merge", ...flags, `--message=Merge ${name} into ${branch}`, ref], (said) => {
    if (IN_THE_WAY.test(said))
      return new Failure(
        "agent",
        "Work that is uncommitted, or only staged, is in the way. Commit or unstage it first.",
      );
    const cause = git.read(["ls-files", "--unmerged"])
      ? `${name} conflicts with ${branch}`
      : "Git or a hook refused";
    const state = unfinishedAt(git.top)
      ? "The merge waits here to be mended and committed."
      : "Nothing has changed.";
    return new Failure("agent", `${cause}. ${state}`);
  });
  return true;
}

function holds(git: OwnersGit, tip: string, commit: string): boolean {
  return git.ask("merge-base", "--is-ancestor", commit, tip) !== undefined;
}

function commitAt(git: OwnersGit, ref: string): string | undefined {
  return git.ask("rev-parse", "--quiet", "--verify", `${ref}^{commit}`);
}
