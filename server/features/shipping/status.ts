// What the button in Changes shows: the steps that can be taken, which of them is next, and the words proposed for it.
import { basename, join } from "node:path";
import {
  type CommitProposal,
  type GitRequest,
  isOpen,
  isUsuallyCommitted,
  MESSAGE_CHARACTERS,
  type ShipStatus,
  type ShipStep,
} from "../../../shared/features/shipping.ts";
import { clip } from "../../../shared/text/clip.ts";
import { readText } from "../../platform/files/text-file.ts";
import { createGit, type Git, splitNames } from "../../platform/git/git.ts";
import { gitFolderOf } from "../../platform/git/project.ts";
import { unfinishedAt } from "../../platform/git/unfinished.ts";
import { conflictsIn } from "./conflicts.ts";
import { whyNoGh } from "./github.ts";
import { requestPageOf } from "./hosts.ts";
import { countCommits, headHas, type Position, readPosition } from "./position.ts";
import type { ShippingDeps } from "./tables.ts";

export type Facts = Omit<ShipStatus, "steps" | "next" | "proposals" | "unsent" | "job"> & {
  isHosted: boolean;
  /** All that the branch holds has been merged, by a pull request or from here. */
  isMerged: boolean;
  /** The open pull request has commits that this branch lacks. */
  lacksRequestHead: boolean;
};

const SUBJECT_CHARACTERS = 72;
const BODY_CHARACTERS = 600;
const LISTED_COMMITS = 50;

/** Undefined outside a repository. */
export async function readStatus(deps: ShippingDeps, id: string): Promise<ShipStatus | undefined> {
  return (await survey(deps, id))?.status;
}

export async function survey(
  deps: ShippingDeps,
  id: string,
): Promise<{ status: ShipStatus; position: Position } | undefined> {
  const { conversations, tables } = deps;
  const folder = conversations.folderOf(id);
  // Read first: if a job ends meanwhile, the rest may be from before its end, and must not be offered.
  const latest = tables.latestJob(id);
  const changes = await deps.uncommittedIn(id);
  if (!changes.repository) return undefined;
  const git = createGit(folder);
  const position = await readPosition(git, deps.baseOf(id));
  const { branch, head, remote, base, hosted } = position;
  const [counts, unmerged, reason, commit, pull_request] = await Promise.all([
    countCommits(git, position),
    git.text(["ls-files", "--unmerged", "-z"]),
    hosted && whyNoGh(hosted.into, folder),
    proposeCommit(deps, id, git, position),
    proposePullRequest(git, position, conversations.get(id).title),
  ]);

  const seen = tables.pullRequestOf(id)?.pullRequest;
  const pullRequest = seen?.branch === branch ? seen : undefined;
  const merge = tables.latestJob(id, "merge");
  const shown = {
    ...{ branch, head, remote, base: base?.name, ...counts },
    unfinished: unfinishedAt(folder),
    conflicts: conflictsIn(folder, splitNames(unmerged)),
    files: changes.files,
    omitted: changes.omitted,
    pullRequest,
    requestPage: hosted && reason ? { url: requestPageOf(hosted), reason } : undefined,
  };
  const hasRequestHead = pullRequest !== undefined && (await headHas(git, pullRequest.head));
  // After a squash the base has none of the branch's commits, so counting them does not tell.
  const hasNothingNewer = hasRequestHead ? pullRequest.head === head : counts.unpushed === 0;
  const wasMergedThere =
    (pullRequest?.state === "merged" && hasNothingNewer) || (position.isPublished && counts.ahead === 0);
  const wasMergedHere = merge?.state === "done" && (hosted ? merge.head === head : counts.ahead === 0);
  const facts: Facts = {
    ...shown,
    isHosted: hosted !== undefined,
    isMerged: base !== undefined && (wasMergedThere || wasMergedHere),
    lacksRequestHead: pullRequest !== undefined && isOpen(pullRequest) && !hasRequestHead,
  };

  function unsent(action: "commit" | "pull_request"): GitRequest | undefined {
    const last = tables.latestJob(id, action);
    return last?.state === "done" ? undefined : last?.job.request;
  }

  const isShown = latest?.state === "running" || (latest?.state === "failed" && latest.head === head);
  const status = {
    ...shown,
    ...stepsFor(facts),
    proposals: { commit, pull_request },
    unsent: { commit: unsent("commit"), pull_request: unsent("pull_request") },
    job: isShown ? { ...latest.job, state: latest.state } : undefined,
  };
  return { status, position };
}

export function stepsFor(facts: Facts): Pick<ShipStatus, "steps" | "next"> {
  const { unfinished, files, base, remote, ahead, unpushed, incoming, isHosted, isMerged } = facts;
  if (facts.conflicts.length > 0 || (unfinished && unfinished !== "merge"))
    return { steps: ["resolve"], next: "resolve" };
  if (unfinished) return { steps: ["commit"], next: "commit" };

  const open = facts.pullRequest && isOpen(facts.pullRequest) ? facts.pullRequest : undefined;
  const hasWork = ahead > 0 && !isMerged;
  const possible: [ShipStep, boolean][] = [
    ["commit", files.length > 0],
    ["push", unpushed > 0 && !isMerged],
    ["update", Boolean(base ?? remote)],
    ["pull_request", isHosted && hasWork && !open],
    ["checks", open?.checksState === "failed"],
    ["merge", isHosted ? open?.state === "open" && !unpushed && !isMerged : hasWork],
    ["archive", isMerged],
  ];
  const steps = possible.flatMap(([step, isPossible]) => (isPossible ? [step] : []));

  const isBehindBase = isHosted
    ? open?.obstacle === "conflicts" || open?.obstacle === "behind"
    : facts.behind > 0;
  const wanted: (ShipStep | false)[] = [
    files.some(isUsuallyCommitted) && "commit",
    "archive",
    (incoming > 0 || facts.lacksRequestHead) && "update",
    "push",
    hasWork && isBehindBase && "update",
    "pull_request",
    "checks",
    "merge",
  ];
  return { steps, next: wanted.find((step): step is ShipStep => step !== false && steps.includes(step)) };
}

/** The conversation's title names its first commit. The agent's last words, unless the last commit has them, say why. */
async function proposeCommit(
  { conversations }: ShippingDeps,
  id: string,
  git: Git,
  { head }: Position,
): Promise<CommitProposal> {
  const { title, cwd } = conversations.get(id);
  if (unfinishedAt(cwd) === "merge")
    return { subject: readText(join(gitFolderOf(cwd) ?? "", "MERGE_MSG")).split("\n")[0] || "Merge" };
  const isTitleUsed = head !== undefined && (await subjectsOf(git, ["HEAD"])).includes(title);
  const isTitleFit = title !== basename(cwd) && title.length <= SUBJECT_CHARACTERS && !title.endsWith("…");
  const [reply] = conversations.read.itemsOfKinds(id, ["agent"], 1);
  const paragraph = reply?.text.trim().split(/\n\s*\n/)[0] ?? "";
  const isProse = !/^[#|]|```|[:?]$/.test(paragraph) && paragraph.length <= BODY_CHARACTERS;
  const isSaid = head !== undefined && (await git.text(["log", "-1", "--format=%b"])).includes(paragraph);
  return {
    subject: isTitleFit && !isTitleUsed ? title : undefined,
    body: isProse && !isSaid ? paragraph : undefined,
  };
}

/** A single commit speaks for itself. Several are listed under the conversation's title. */
async function proposePullRequest(git: Git, { base, hosted }: Position, title: string): Promise<string> {
  if (!base || !hosted) return title;
  const range = ["--no-merges", "HEAD", "--not", ...base.refs];
  const subjects = await subjectsOf(git, range);
  const only = subjects.length === 1 && (await git.line("log", "--format=%B", ...range, "--"));
  const listed = subjects.reverse().map((subject) => `- ${subject}`);
  return clip(only || [title, "", ...listed].join("\n").trim(), MESSAGE_CHARACTERS);
}

async function subjectsOf(git: Git, range: string[]): Promise<string[]> {
  return splitNames(await git.text(["log", "-z", `-${LISTED_COMMITS}`, "--format=%s", ...range, "--"]));
}
