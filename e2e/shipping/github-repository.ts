// One repository of the stand-in for GitHub: its pull requests, and the refusals that GitHub's REST API documents.
import { spawnSync } from "node:child_process";
import { git } from "../workspace/rig.ts";

export type HostedRepository = ReturnType<typeof createRepository>;

type Outcome = "IN_PROGRESS" | "SUCCESS" | "FAILURE" | "SKIPPED";

interface Pull {
  number: number;
  title: string;
  body: string;
  branch: string;
  /** Of the repository that has its branch. */
  owner: string;
  base: string;
  state: "OPEN" | "MERGED" | "CLOSED";
  isDraft: boolean;
  mergedHead?: string;
  mergeCommit?: { oid: string };
  comments: object[];
  threads: object[];
}

export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: object[],
  ) {
    super(message);
  }
}

const METHODS = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" };

export function createRepository(path: string, bare: string) {
  const pulls: Pull[] = [];
  const runs: { id: number; head: string; name: string; outcome: Outcome; log: string; app: string }[] = [];
  const settings = { methods: ["merge", "squash"], requiredCheck: "" };
  let lastId = 100;

  const line = (...args: string[]): string => git(bare, ...args).trim();
  const tip = (branch: string): string =>
    line("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  const headOf = (pull: Pull): string => pull.mergedHead ?? tip(pull.branch);
  const runsOf = (head: string) => [
    ...new Map(runs.filter((run) => run.head === head).map((run) => [run.name, run])).values(),
  ];
  const urlOf = ({ number }: Pull): string => `https://github.com/${path}/pull/${number}`;
  const isBlocked = (head: string): boolean =>
    settings.requiredCheck !== "" &&
    !runsOf(head).some(({ name, outcome }) => name === settings.requiredCheck && outcome === "SUCCESS");

  function pullAt(number: number): Pull {
    const pull = pulls[number - 1];
    if (!pull) throw new Refused(404, "Not Found");
    return pull;
  }

  /** Undefined if they conflict. */
  function mergedTree(pull: Pull): string | undefined {
    const args = ["merge-tree", "--write-tree", tip(pull.base), headOf(pull)];
    const { status, stdout } = spawnSync("git", args, {
      cwd: bare,
      env: { PATH: process.env.PATH },
      encoding: "utf8",
    });
    return status === 0 ? stdout.trim() : undefined;
  }

  /** `head` is a branch, or `owner:branch`. A test calls it for a pull request that is opened elsewhere. */
  function open(wanted: { title: string; body?: string; head: string; base: string; draft?: boolean }) {
    const { title, body = "", head, base, draft: isDraft = false } = wanted;
    const [branch = "", owner = path.split("/")[0]] = head.split(":").reverse();
    const invalid = (error: object) =>
      new Refused(422, "Validation Failed", [{ resource: "PullRequest", ...error }]);
    if (!tip(branch)) throw invalid({ field: "head", code: "invalid" });
    if (!tip(base)) throw invalid({ field: "base", code: "invalid" });
    if (pulls.some((pull) => pull.state === "OPEN" && pull.branch === branch && pull.owner === owner))
      throw invalid({ code: "custom", message: `A pull request already exists for ${owner}:${branch}.` });
    if (!line("rev-list", `${tip(base)}..${tip(branch)}`))
      throw invalid({ code: "custom", message: `No commits between ${base} and ${branch}` });
    const number = pulls.length + 1;
    pulls.push({
      number,
      title,
      body,
      branch,
      owner,
      base,
      state: "OPEN",
      isDraft,
      comments: [],
      threads: [],
    });
    return { number, html_url: urlOf(pullAt(number)) };
  }

  /** A rebase is made as a squash. */
  function merge(
    number: number,
    { sha, merge_method = "merge" }: { sha?: string; merge_method?: string } = {},
  ) {
    const pull = pullAt(number);
    const [head, base, tree] = [headOf(pull), tip(pull.base), mergedTree(pull)];
    if (sha && sha !== head)
      throw new Refused(409, "Head branch was modified. Review and try the merge again.");
    if (!tree || pull.state !== "OPEN" || pull.isDraft)
      throw new Refused(405, "Pull Request is not mergeable");
    if (!settings.methods.includes(merge_method))
      throw new Refused(405, `${METHODS[merge_method]} are not allowed on this repository.`);
    if (isBlocked(head))
      throw new Refused(405, `Required status check "${settings.requiredCheck}" is expected.`);
    const parents = ["-p", base, ...(merge_method === "merge" ? ["-p", head] : [])];
    const commit = line("commit-tree", tree, ...parents, "-m", `${pull.title} (#${number})`);
    line("update-ref", `refs/heads/${pull.base}`, commit, base);
    Object.assign(pull, { state: "MERGED", mergedHead: head, mergeCommit: { oid: commit } });
    return { sha: commit, merged: true, message: "Pull Request successfully merged" };
  }

  function rollupOf(head: string): object | null {
    const outcomes = runsOf(head).map(({ outcome }) => outcome);
    const nodes = runsOf(head).map(({ id, name, outcome, log, app }) => ({
      ...{ __typename: "CheckRun", id: `CR_${id}`, databaseId: id, name, checkSuite: { app: { slug: app } } },
      ...(outcome === "IN_PROGRESS" ? { status: outcome } : { status: "COMPLETED", conclusion: outcome }),
      detailsUrl: `https://github.com/${path}/actions/runs/1/job/${id}`,
      summary: app === "github-actions" ? null : log,
    }));
    const state = outcomes.includes("FAILURE")
      ? "FAILURE"
      : outcomes.includes("IN_PROGRESS")
        ? "PENDING"
        : "SUCCESS";
    return nodes.length > 0 ? { state, contexts: { nodes } } : null;
  }

  function nodeOf(pull: Pull): object {
    const head = headOf(pull);
    const conflicts = (): boolean => pull.state === "OPEN" && !mergedTree(pull);
    return {
      ...pull,
      ...{ url: urlOf(pull), headRefName: pull.branch, baseRefName: pull.base, headRefOid: head },
      headRepositoryOwner: { __typename: "User", login: pull.owner },
      mergeable: () => (conflicts() ? "CONFLICTING" : "MERGEABLE"),
      mergeStateStatus: () => (conflicts() ? "DIRTY" : isBlocked(head) ? "BLOCKED" : "CLEAN"),
      commits: { nodes: [{ commit: { statusCheckRollup: rollupOf(head) } }] },
      reviews: { nodes: [] },
      comments: { nodes: pull.comments },
      reviewThreads: { nodes: pull.threads },
    };
  }

  return {
    bare,
    pulls,
    settings,
    tip,
    open,
    merge,
    /** For the pull request's present head. Only a check of `github-actions` has a log. Others have a summary. */
    setCheck(number: number, name: string, outcome: Outcome, log = "", app = "github-actions"): void {
      runs.push({ id: ++lastId, head: headOf(pullAt(number)), name, outcome, log, app });
    },
    /** With a place, it begins a thread on that line. */
    comment(
      number: number,
      body: string,
      place?: { path: string; line: number; isResolved?: boolean },
    ): void {
      const pull = pullAt(number);
      const id = `C_${++lastId}`;
      const post = { id, body, url: `${urlOf(pull)}#${id}`, author: { __typename: "User", login: "maria" } };
      if (!place) pull.comments.push({ __typename: "IssueComment", ...post });
      else {
        const comments = { nodes: [{ __typename: "PullRequestReviewComment", ...post }] };
        pull.threads.push({ id: `T_${id}`, isResolved: false, ...place, comments });
      }
    },
    /** As Actions writes it: each line after a time, and the clean-up after the failure. */
    logOf(id: number): string {
      const run = runs.find((each) => each.id === id);
      if (!run) throw new Refused(404, "Not Found");
      const failure = "##[error]Process completed with exit code 1.";
      const lines = [
        "##[group]Run the tests",
        "##[endgroup]",
        ...run.log.split("\n"),
        failure,
        "Post job cleanup.",
      ];
      return `\uFEFF${lines.map((text) => `2026-05-04T09:41:00.1234567Z ${text}\r\n`).join("")}`;
    },
    /** What GraphQL sees. */
    node: (): object => ({
      mergeCommitAllowed: settings.methods.includes("merge"),
      squashMergeAllowed: settings.methods.includes("squash"),
      rebaseMergeAllowed: settings.methods.includes("rebase"),
      viewerDefaultMergeMethod: settings.methods[0].toUpperCase(),
      pullRequest: ({ number }: { number: number }) => nodeOf(pullAt(number)),
      pullRequests: ({ headRefName }: { headRefName: string }) => ({
        nodes: pulls
          .filter(({ branch }) => branch === headRefName)
          .map(nodeOf)
          .reverse(),
      }),
    }),
  };
}
