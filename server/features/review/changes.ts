// The list of a scope's changes, and a branch's commits.
import {
  type ChangeScope,
  type Changes,
  type Commit,
  type RepositoryChanges,
  reviewLimits,
} from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { clip } from "../../../shared/text/clip.ts";
import { type BranchPoint, findBranchPoint } from "../../platform/git/branch-base.ts";
import { createGit, type Git, splitNames } from "../../platform/git/git.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";
import { iso } from "../../platform/store/time.ts";
import { findEntries } from "./changed-files.ts";
import { compare, type Subject } from "./comparison.ts";
import { readTurn } from "./turn.ts";

const SUBJECT_CHARACTERS = 200;

/** With `under`, only the files in that folder. */
export async function listChanges(subject: Subject, under?: string): Promise<Changes> {
  await using git = await openScratchRepository(subject.folder);
  if (!git) return { repository: false };
  const paths = under ? [under] : [];
  const comparison = await compare(git, subject, { paths, under });
  const { head, point, turn, unlisted } = comparison;
  // A folder that stands for many files is worth a place more than any one file is.
  const uncompared = comparison.uncompared.slice(-fileLimits.changedFiles / 2);
  const room = fileLimits.changedFiles - uncompared.length;
  const hasCommits = subject.scope === "branch" && head && !subject.commit && !under;
  const [{ entries, total }, branch, history] = await Promise.all([
    findEntries(git, subject.folder, comparison, paths, room),
    git.line("symbolic-ref", "--quiet", "--short", "HEAD"),
    hasCommits ? historyOf(git, head, point) : undefined,
  ]);
  const files = [...entries.map(({ file }) => file), ...uncompared];
  const omitted = unlisted + total + comparison.uncompared.length - files.length;
  return { repository: true, branch, commit: head?.slice(0, 7), files, omitted, ...history, turn };
}

/** The same, and for the list of what is uncommitted also `workIn`. */
export async function describeChanges(subject: Subject, under?: string): Promise<Changes> {
  const changes = await listChanges(subject, under);
  const isUncommitted = (subject.scope ?? "uncommitted") === "uncommitted" && !subject.commit && !under;
  if (!isUncommitted || !changes.repository || !changes.commit) return changes;
  return { ...changes, workIn: await findWork(subject, changes.files.length > 0) };
}

/** All of a worktree's commits are its conversation's. Elsewhere they may be the owner's, so uncommitted work comes first. */
async function findWork(subject: Subject, hasUncommitted: boolean): Promise<ChangeScope | undefined> {
  if (hasUncommitted && !subject.base) return undefined;
  const git = createGit(subject.folder);
  const point = await findBranchPoint(git, subject.base);
  if (point && (await countCommits(git, ownCommits("HEAD", point))) > 0) return "branch";
  return !hasUncommitted && (await readTurn(subject)).files.length > 0 ? "turn" : undefined;
}

async function historyOf(
  git: Git,
  head: string,
  point?: BranchPoint,
): Promise<Pick<RepositoryChanges, "base" | "ahead" | "behind" | "commits">> {
  if (!point) return { commits: await listCommits(git, [head], reviewLimits.latestCommits) };
  const [ahead, behind, commits] = await Promise.all([
    countCommits(git, ownCommits(head, point)),
    countCommits(git, [...point.tips, "--not", head]),
    listCommits(git, ownCommits(head, point), reviewLimits.commits),
  ]);
  return { base: point.base, ahead, behind, commits };
}

function ownCommits(head: string, { commit, tips }: BranchPoint): string[] {
  return [head, "--not", commit, ...tips];
}

async function countCommits(git: Git, range: string[]): Promise<number> {
  return Number(await git.line("rev-list", "--count", ...range, "--"));
}

async function listCommits(git: Git, range: string[], limit: number): Promise<Commit[]> {
  const options = [
    "-z",
    "--topo-order",
    "--encoding=UTF-8",
    `--max-count=${limit}`,
    "--format=%H%n%at%n%an%n%s",
  ];
  return splitNames(await git.text(["log", ...options, ...range, "--"])).map((record) => {
    const [id = "", seconds, author = "", subject = ""] = record.split("\n");
    return { id, subject: clip(subject, SUBJECT_CHARACTERS), author, createdAt: iso(Number(seconds) * 1000) };
  });
}
