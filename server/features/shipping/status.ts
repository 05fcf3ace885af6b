// What the button in Changes shows: the steps that can be taken, which of them is next, and the words proposed for it.
import {
  type GitRequest,
  isOpen,
  isUsuallyCommitted,
  type ShipStatus,
  type ShipStep,
} from "../../../shared/features/shipping.ts";
import { createGit } from "../../platform/git/git.ts";
import { unfinishedAt } from "../../platform/git/unfinished.ts";
import { findConflicts } from "./conflicts.ts";
import { whyNoGh } from "./github.ts";
import { requestPageOf } from "./hosts.ts";
import { countCommits, headHas, type Position, readPosition } from "./position.ts";
import { proposeCommit, proposePullRequest } from "./proposals.ts";
import type { ShippingDeps } from "./tables.ts";

export type Facts = Omit<ShipStatus, "steps" | "next" | "proposals" | "unsent" | "job"> & {
  isHosted: boolean;
  /** All that the branch holds has been merged, by a pull request or from here. */
  isMerged: boolean;
  /** The open pull request has commits that this branch lacks. */
  lacksRequestHead: boolean;
  /** Its pull request has been merged, and the branch has not been updated from the base since. */
  lacksMergeCommit: boolean;
};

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
  const { title } = conversations.get(id);
  // Read first: if a job ends meanwhile, the rest may be from before its end, and must not be offered.
  const before = tables.latestJob(id);
  const changes = await deps.uncommittedIn(id);
  if (!changes.repository) return undefined;
  const git = createGit(folder);
  const position = await readPosition(git, deps.baseOf(id));
  const { branch, head, remote, base, hosted } = position;
  const seen = tables.pullRequestOf(id)?.pullRequest;
  const pullRequest = seen?.branch === branch ? seen : undefined;
  const hasRequestHead = pullRequest !== undefined && (await headHas(git, pullRequest.head));
  const merged = pullRequest?.state === "merged" ? pullRequest : undefined;
  // Unknown here if its last commit was pushed from elsewhere.
  const mergedHead = merged && (await git.commitOf(merged.head));
  // After a squash the base has none of the merged commits, so it alone does not tell which are new.
  const newWork = [
    "--no-merges",
    "HEAD",
    "--not",
    ...(base?.refs ?? []),
    ...(mergedHead ? [mergedHead] : []),
  ];
  const [counts, conflicts, reason, commit, pull_request] = await Promise.all([
    countCommits(git, position),
    findConflicts(git, folder),
    hosted && whyNoGh(hosted.into, folder),
    proposeCommit(deps, id, git, position),
    proposePullRequest(git, position, newWork, title),
  ]);

  const merge = tables.latestJob(id, "merge");
  const shown = {
    ...{ branch, head, remote, base: base?.name, ...counts },
    unfinished: unfinishedAt(folder),
    conflicts,
    files: changes.files,
    omitted: changes.omitted,
    pullRequest,
    requestPage: hosted && reason ? { url: requestPageOf(hosted), reason } : undefined,
  };
  const hasNothingNewer = mergedHead
    ? !(await git.line("rev-list", "-1", ...newWork, "--"))
    : counts.unpushed === 0;
  const wasMergedThere =
    (merged !== undefined && hasNothingNewer) || (position.isPublished && counts.ahead === 0);
  const wasMergedHere = merge?.state === "done" && (hosted ? merge.head === head : counts.ahead === 0);
  const facts: Facts = {
    ...shown,
    isHosted: hosted !== undefined,
    isMerged: base !== undefined && (wasMergedThere || wasMergedHere),
    lacksRequestHead: pullRequest !== undefined && isOpen(pullRequest) && !hasRequestHead,
    lacksMergeCommit:
      hasRequestHead &&
      merged?.mergeCommit !== undefined &&
      merged.base === base?.name &&
      !(await headHas(git, merged.mergeCommit)),
  };

  function unsent(action: "commit" | "pull_request"): GitRequest | undefined {
    const last = tables.latestJob(id, action);
    return last?.state === "done" ? undefined : last?.job.request;
  }

  // The same goes for a job that has begun meanwhile, so it counts as running until the next look.
  const newest = tables.latestJob(id);
  const latest =
    newest && newest.job.id !== before?.job.id ? { ...newest, state: "running" as const } : before;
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

function stepsFor(facts: Facts): Pick<ShipStatus, "steps" | "next"> {
  const { unfinished, files, base, remote, ahead, unpushed, incoming, isHosted, isMerged } = facts;
  if (unfinished === "merge") {
    const next = facts.conflicts.length > 0 ? "resolve" : "commit";
    return { steps: [next, "abort_merge"], next };
  }
  if (unfinished || facts.conflicts.length > 0) return { steps: ["resolve"], next: "resolve" };

  const open = facts.pullRequest && isOpen(facts.pullRequest) ? facts.pullRequest : undefined;
  const hasWork = ahead > 0 && !isMerged;
  const possible: [ShipStep, boolean][] = [
    ["commit", files.length > 0],
    ["push", unpushed > 0 && !isMerged],
    ["update", Boolean(base ?? remote)],
    // A host's page can open one only for what has been pushed.
    ["pull_request", isHosted && hasWork && !open && !(facts.requestPage && unpushed > 0)],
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
    (incoming > 0 || facts.lacksRequestHead || facts.lacksMergeCommit) && "update",
    "push",
    hasWork && isBehindBase && "update",
    "pull_request",
    "checks",
    "merge",
  ];
  return { steps, next: wanted.find((step): step is ShipStep => step !== false && steps.includes(step)) };
}
