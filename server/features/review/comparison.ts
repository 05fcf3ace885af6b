// Turns a scope into two things that git can compare, in a scratch repository.
import { isAbsolute, join } from "node:path";
import type { ChangedFile, ChangesQuery, ReviewedTurn } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { bytesOf, raw, readable } from "../../platform/files/raw-paths.ts";
import { isPlaceholder, stampOf, statsAt } from "../../platform/files/stats.ts";
import { type BranchPoint, findBranchPoint, type WorktreeBase } from "../../platform/git/branch-base.ts";
import { type Git, rawNamesIn } from "../../platform/git/git.ts";
import { paced } from "../../platform/pace.ts";
import type { TurnChanges } from "../checkpoints/checkpoints.ts";
import { foldLargeFolders } from "./large-folders.ts";
import { compareTurn } from "./turn.ts";

/** What is asked about, and what answering needs to know of its conversation. */
export interface Subject extends ChangesQuery {
  conversationId: string;
  folder: string;
  /** A worktree's base. */
  base?: WorktreeBase;
  read: Conversations["read"];
  changesOfTurn(turnId: string): Promise<TurnChanges>;
}

/** A part of the folder. */
export interface Selection {
  /** Files or folders. With none, all of it. */
  paths: string[];
  /** The folder that is being looked into. Only those below it can become one entry. */
  under?: string;
}

export interface Comparison {
  /** A commit or a tree. */
  from: string;
  /** Missing for the files as they are now. */
  to?: string;
  /** Entries that git is not asked to compare. */
  uncompared: ChangedFile[];
  /** How many files were left out. */
  unlisted: number;
  head?: string;
  point?: BranchPoint;
  turn?: ReviewedTurn;
}

/** It changes the index, so `git` must be that of a scratch repository, and serves one comparison. */
export async function compare(git: Git, subject: Subject, selection: Selection): Promise<Comparison> {
  if (
    selection.paths.some((path) => isAbsolute(path) || path.split("/").includes("..") || path.includes("\0"))
  )
    throw new Refusal("invalid_input", "path: expected a path from the list of changes");
  const head = await git.commitOf("HEAD");
  if (subject.commit) return { head, ...(await compareCommit(git, subject.commit)) };
  if (subject.scope === "turn") return { head, ...(await compareTurn(git, subject, selection)) };

  const point = subject.scope === "branch" && head ? await findBranchPoint(git, subject.base) : undefined;
  const from = point ? await startOfBranch(git, point) : (head ?? (await emptyTree(git)));
  return { head, point, from, ...(await includeNewFiles(git, subject.folder, selection)) };
}

async function emptyTree(git: Git): Promise<string> {
  return (await git.line("hash-object", "-t", "tree", "/dev/null")) ?? "";
}

async function compareCommit(git: Git, given: string): Promise<Comparison> {
  const to = await git.commitOf(given);
  if (!to) throw new Refusal("not_found", `This repository has no commit ${given}. Go back to the list.`);
  return { from: (await git.commitOf(`${to}^`)) ?? (await emptyTree(git)), to, uncompared: [], unlisted: 0 };
}

/**
 * A branch may hold commits from both a local base and its remote one, of which neither has the other's. Then no one
 * commit has all that is not the branch's own, so the two are merged, unless that could run a program that config names.
 */
async function startOfBranch(git: Git, { commit, tips }: BranchPoint): Promise<string> {
  const points =
    new Set(tips).size > 1 ? (await git.line("merge-base", "--all", "HEAD", ...tips))?.split("\n") : [];
  if (points?.length !== 2 || (await git.config()).some(([key]) => /^merge\..*\.driver$/s.test(key)))
    return commit;
  const merged = await git.line("merge-tree", "--write-tree", "--allow-unrelated-histories", ...points);
  return merged?.split("\n")[0] ?? commit;
}

/** Marks untracked files in the scratch index, so that git counts their lines and sees which were renamed. */
async function includeNewFiles(
  git: Git,
  folder: string,
  { paths, under }: Selection,
): Promise<Pick<Comparison, "uncompared" | "unlisted">> {
  const others = await git.run(["ls-files", "--others", "--exclude-standard", "-z", "--", ...paths]);
  if (others.truncated)
    throw new Refusal("too_large", "There are too many new files to list. Have git ignore some.");
  const untracked: Pick<ChangedFile, "path" | "status">[] = [];
  for await (const path of paced(rawNamesIn(others.bytes)))
    if (!(path.startsWith(".") && isPlaceholder(statsAt(join(folder, path)))))
      untracked.push({ path, status: "added" });
  const { folders, rest } = await foldLargeFolders(git, untracked, under);

  const listed = rest.slice(0, fileLimits.changedFiles).map(({ path }) => path);
  const uncompared: ChangedFile[] = [];
  const files: string[] = [];
  for await (const path of paced(listed)) {
    const file = uncomparedNewFile(folder, path);
    if (file) uncompared.push(file);
    else files.push(path);
  }
  if (files.length > 0) {
    const add = ["add", "--intent-to-add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.run(add, { input: bytesOf(files.join("\0")) });
  }
  return { uncompared: [...uncompared, ...folders], unlisted: rest.length - listed.length };
}

/** Git would read all of a huge file to find its id, though it then counts no lines. `path` is raw. */
function uncomparedNewFile(folder: string, path: string): ChangedFile | undefined {
  const file = { path: readable(path.replace(/\/$/, "")), status: "added", added: 0, removed: 0 } as const;
  if (path.endsWith("/")) return { ...file, opaque: "repository" };
  const stats = statsAt(bytesOf(join(raw(folder), path)));
  if (!stats || stats.size <= fileLimits.comparedBytes) return undefined;
  return { ...file, opaque: "huge", digest: Bun.hash(`${path}\0${stampOf(stats)}`).toString(36) };
}
