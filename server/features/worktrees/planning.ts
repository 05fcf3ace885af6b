// Checks a request for a worktree and settles its folder and branch, inside the transaction that makes the
// conversation. It asks git only about refs, and leaves all slow work to a job.

import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { NewConversation } from "../../../shared/conversations/commands.ts";
import { storageLimits } from "../../../shared/features/storage.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { isInside } from "../../platform/files/confine.ts";
import type { WorktreeBase } from "../../platform/git/branch-base.ts";
import { projectOf, repositoryTopOf } from "../../platform/git/project.ts";
import { type Unfinished, unfinishedIn } from "../../platform/git/unfinished.ts";
import { clashes, type KnownBranch, LIST_BRANCHES, parseBranches, slugOf, unusedName } from "./branches.ts";
import type { WorktreeDeps } from "./deps.ts";
import { rootOf } from "./places.ts";
import { createSyncGit, type SyncGit } from "./sync-git.ts";
import { trustInNew } from "./trust.ts";
import { sourceOf } from "./worktree-table.ts";

export const NO_COMMITS =
  "This repository has no commits yet, so there is nothing to branch from. Make a first commit, or work in the folder itself.";

const GIT_TIMEOUT_MS = 5000;
const LEAST_FREE_BYTES = 2 ** 20;
const BRANCH_BYTES = 240;

export function planWorktree(deps: WorktreeDeps, { id, cwd, title, worktree }: NewConversation): void {
  const { table, conversations } = deps;
  if (table.countOnDisk() >= storageLimits.worktrees) {
    const remedy = "Archive conversations that you have finished with. Settings → Worktrees lists them.";
    throw new Refusal(
      "conflict",
      `There are ${storageLimits.worktrees} worktrees on disk already. ${remedy}`,
    );
  }
  const asked = typeof worktree === "object" ? worktree : {};
  const top = mustFindTop(cwd);
  const project = projectOf(top);
  const root = checkRoot(deps, [top, project]);
  const git = createSyncGit(top, {}, GIT_TIMEOUT_MS);
  const gitDir = git.line("rev-parse", "--path-format=absolute", "--git-common-dir");
  const branches = parseBranches(git.text(...LIST_BRANCHES));
  const unfinished = unfinishedIn(git.ownFolder());
  const siblings = table.all().filter((row) => row.git_dir === gitDir);

  const existing = asked.branch === undefined ? undefined : findBranch(branches, asked.branch);
  const base = findBase(git, branches, asked.base ?? unfinished?.branch, existing);
  const taken = [...branches.map(({ name }) => name), ...siblings.map(({ branch }) => branch)];
  const suffix = crypto.randomUUID().slice(0, 6);
  const slug = slugOf(title ?? "");
  const branch = existing?.name ?? asked.branch ?? unusedName(slug || `task-${suffix}`, taken);
  if (asked.branch !== undefined) {
    const holder = siblings.find((row) => row.branch === branch && (row.is_new || row.state === "opening"));
    checkIsFree(branch, existing?.checkedOutAt ?? (unfinished?.branch === branch ? top : holder?.path));
    if (!existing) checkNewName(git, branch, branches);
  }
  const conversation = conversations.get(id);
  const mayCatchUp = !existing && !unfinished && asked.base !== "HEAD" && !conversation.startedByAgent;
  const upstream = mayCatchUp ? findNewerUpstream(git, base) : undefined;
  const start = upstream?.commit ?? base.commit;
  const head = existing?.commit ?? start;
  const within = relative(top, cwd);
  if (within && git.ask("cat-file", "-t", `${head}:${within}`) !== "tree") {
    const remedy = `Commit it, start in ${top}, or do without a worktree.`;
    const where = existing?.name ?? upstream?.ref ?? base.ref ?? head.slice(0, 8);
    throw new Refusal("conflict", `The folder ${within} is not in ${where}. ${remedy}`);
  }

  // The suffix keeps a path from being used twice, as agents and checkpoints remember things by folder.
  const name = `${slugOf(asked.branch ?? slug) || "task"}-${suffix}`;
  const path = join(root, basename(project).replace(/^\.+/, "") || "project", name);
  const source = sourceOf(table, top) ?? top;
  const isFork = asked.base === head;
  const trust = trustInNew(deps, git, conversation, { head, isFork });
  // A fork's changes are measured from where those of its source are.
  const forked = isFork ? siblings.find((row) => row.path === top) : undefined;
  table.insert({
    id,
    path,
    project,
    git_dir: gitDir,
    source,
    copies_from: conversation.startedByAgent ? source : top,
    branch,
    own_branch: existing ? null : branch,
    upstream: existing?.remote ?? null,
    base_ref: forked?.base_ref ?? base.ref ?? null,
    base_commit: forked?.base_commit ?? start,
    head,
    state: "away",
    is_new: 1,
    is_unnamed: Number(!title && asked.branch === undefined),
    ...trust,
  });
  if (!conversation.startedByAgent) table.setStartCommit(id, head);
  conversations.placeInWorktree(id, {
    cwd: join(path, within),
    sourceCwd: join(source, within),
    project,
    branch,
  });
  if (unfinished && !existing && asked.base === undefined)
    conversations.notice(id, "warning", describeUnfinished(unfinished, top));
  if (upstream)
    conversations.notice(
      id,
      "info",
      `This worktree starts from ${upstream.ref}, which is ahead of your ${base.ref}.`,
    );
}

/** Refuses now what would keep a worktree from being planned later. */
export function checkBase(cwd: string, base: string | undefined): void {
  const git = createSyncGit(mustFindTop(cwd), {}, GIT_TIMEOUT_MS);
  findBase(git, parseBranches(git.text(...LIST_BRANCHES)), base, undefined);
}

/** For a conversation without a worktree, whose agent may later ask for one. */
export function noteStartCommit({ table, conversations }: WorktreeDeps, id: string, cwd: string): void {
  const top = conversations.get(id).startedByAgent ? undefined : repositoryTopOf(cwd);
  const commit = top && createSyncGit(top, {}, GIT_TIMEOUT_MS).commitOf("HEAD");
  if (commit) table.setStartCommit(id, commit);
}

function mustFindTop(cwd: string): string {
  const top = repositoryTopOf(cwd);
  if (top) return top;
  throw new Refusal(
    "invalid_input",
    isAbsolute(cwd)
      ? `${cwd} is not in a project's git repository, so it can have no worktree. Run \`git init\` there and commit, or work in the folder itself.`
      : "This agent works on another machine, so it can have no worktree here. Leave the worktree out.",
  );
}

function checkRoot({ home, config }: WorktreeDeps, repositories: string[]): string {
  const root = rootOf(home.root, config.current().worktreesFolder);
  const refuse = (cause: string): Refusal =>
    new Refusal(
      "conflict",
      `Worktrees go in ${root}, ${cause} "worktreesFolder" in config.json to another folder.`,
    );
  const outer = [home.root, ...repositories].find((folder) => isInside(folder, root));
  if (outer) throw refuse(`which is inside ${outer}. Set`);
  let nearest = root;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(join(nearest, "/"), constants.W_OK | constants.X_OK);
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM", "EROFS", "ENOTDIR")) throw error;
    throw refuse("where the relay may not write. Change its permissions, or set");
  }
  const { blocks, bavail, bsize } = statfsSync(nearest);
  if (blocks > 0 && bavail * bsize < LEAST_FREE_BYTES)
    throw refuse("whose disk is full. Free some space, or set");
  return root;
}

function findBranch(branches: KnownBranch[], wanted: string): KnownBranch | undefined {
  return branches.find(({ name }) => name === wanted) ?? branches.find(({ remote }) => remote === wanted);
}

function findBase(
  git: SyncGit,
  branches: KnownBranch[],
  wanted: string | undefined,
  existing: KnownBranch | undefined,
): WorktreeBase {
  if (wanted === undefined || wanted === "HEAD") {
    const commit = git.commitOf("HEAD");
    if (commit) return { ref: git.branch(), commit };
    if (existing) return { commit: existing.commit };
    throw new Refusal("conflict", NO_COMMITS);
  }
  const branch = findBranch(branches, wanted);
  if (branch) return { ref: branch.remote ?? branch.name, commit: branch.commit };
  const commit = /^[-^]|\0/.test(wanted) ? undefined : git.commitOf(wanted);
  if (commit) return { ref: git.ask("rev-parse", "--verify", "--abbrev-ref", wanted) || undefined, commit };
  const remedy = "Check the spelling, or fetch it first.";
  throw new Refusal("invalid_input", `The repository has no branch, tag or commit "${wanted}". ${remedy}`);
}

/** Merging a pull request moves only the remote's branch, and the next task should have that work. */
function findNewerUpstream(git: SyncGit, base: WorktreeBase): WorktreeBase | undefined {
  const ref = base.ref && git.ask("rev-parse", "--verify", "--abbrev-ref", `${base.ref}@{upstream}`);
  const commit = ref && git.commitOf(ref);
  return commit && commit !== base.commit && git.isAncestor(base.commit, commit)
    ? { ref, commit }
    : undefined;
}

function checkIsFree(branch: string, holder: string | undefined): void {
  if (holder === undefined) return;
  throw new Refusal(
    "conflict",
    `The branch ${branch} is checked out in ${holder}, and git allows a branch in one working tree only. ` +
      "Make it the base of a new branch, or work in that folder.",
  );
}

function checkNewName(git: SyncGit, name: string, branches: KnownBranch[]): void {
  const isValid =
    !/^-|^(HEAD|@)$|^refs\/|\0/.test(name) &&
    Buffer.byteLength(name) <= BRANCH_BYTES &&
    git.ask("check-ref-format", `refs/heads/${name}`) !== undefined;
  if (!isValid) {
    const remedy = `Use letters, digits, hyphens and slashes, such as "${slugOf(name) || "fix-login"}".`;
    throw new Refusal("invalid_input", `Git does not allow "${name}" as a branch's name. ${remedy}`);
  }
  const other = branches.find((branch) => !branch.remote && clashes(name, branch.name));
  if (other)
    throw new Refusal(
      "conflict",
      `Git cannot have a branch ${name} beside ${other.name}. Choose another name.`,
    );
}

function describeUnfinished({ operation }: Unfinished, top: string): string {
  return (
    `A ${operation} is in progress in ${top}. This worktree starts from the last commit before it. ` +
    `To work on its result, finish the ${operation} there and start again.`
  );
}
