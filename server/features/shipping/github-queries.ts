// What GitHub is asked about pull requests, and how its answers are read. Pure.
import * as z from "zod";
import {
  type Check,
  type CheckState,
  mergeMethods,
  type PullRequest,
  type ReviewComment,
} from "../../../shared/features/shipping.ts";
import { clip, oneLine } from "../../../shared/text/clip.ts";

export interface Found {
  number: number;
  isOpen: boolean;
  head: string;
  /** Of the repository that has its branch, unless that was deleted. */
  owner?: string;
}

const TEXT_CHARACTERS = 4000;

export const FIND_QUERY = `query ($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, first: 50, orderBy: {field: CREATED_AT, direction: DESC}) {
      nodes { number state headRefOid headRepositoryOwner { login } }
    }
  }
}`;

export const READ_QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerDefaultMergeMethod
    pullRequest(number: $number) {
      number url title state isDraft headRefName baseRefName headRefOid mergeable mergeStateStatus reviewDecision
      mergeCommit { oid }
      commits(last: 1) { nodes { commit { statusCheckRollup { state contexts(first: 100) { nodes {
        ... on CheckRun {
          id databaseId name status conclusion detailsUrl title summary checkSuite { app { slug } }
        }
        ... on StatusContext { id context state targetUrl description }
      } } } } } }
      reviews(last: 20) { nodes { ...post } }
      comments(last: 20) { nodes { ...post } }
      reviewThreads(last: 50) { nodes { id isResolved path line comments(first: 10) { nodes { ...post } } } }
    }
  }
}
fragment post on Comment {
  id body author { login }
  ... on PullRequestReview { url }
  ... on PullRequestReviewComment { url }
  ... on IssueComment { url }
}`;

const text = z.string();
const maybeText = text.nullish();
const person = z.object({ login: text }).nullable();
/** A check chooses its own link, so it could be a script. */
const link = maybeText.transform((url) => (url && /^https?:\/\//.test(url) ? url : undefined));

/** GitHub gives null for a node that the owner may not see. */
function nodesOf<Node extends z.ZodType>(node: Node) {
  return z
    .object({ nodes: z.array(node.nullable()) })
    .transform(({ nodes }) => nodes.filter((each) => each !== null));
}

function answerOf<Shape extends z.ZodRawShape>(repository: Shape) {
  return z.object({ data: z.object({ repository: z.object(repository) }) });
}

const checkRun = z
  .object({
    ...{ id: text, databaseId: z.number().nullable(), name: text, status: text, conclusion: maybeText },
    ...{ detailsUrl: link, title: maybeText, summary: maybeText },
    checkSuite: z.object({ app: z.object({ slug: text }).nullable() }),
  })
  .transform(
    (run): Check => ({
      id: run.id,
      name: oneLine(run.name, 200),
      state: run.status === "COMPLETED" ? stateOf(run.conclusion) : "running",
      url: run.detailsUrl,
      summary: clip([run.title, run.summary].filter(Boolean).join("\n"), TEXT_CHARACTERS) || undefined,
      actionsJob: run.checkSuite.app?.slug === "github-actions" ? (run.databaseId ?? undefined) : undefined,
    }),
  );

const commitStatus = z
  .object({ id: text, context: text, state: text, targetUrl: link, description: maybeText })
  .transform(
    ({ id, context, state, targetUrl, description }): Check => ({
      id,
      name: oneLine(context, 200),
      state: stateOf(state),
      url: targetUrl,
      summary: description ?? undefined,
    }),
  );

const rollup = z.object({ state: text, contexts: nodesOf(z.union([checkRun, commitStatus])) });
const posts = nodesOf(z.object({ id: text, url: z.httpUrl(), body: text, author: person }));
const thread = z.object({
  id: text,
  isResolved: z.boolean(),
  path: text,
  line: z.number().nullable(),
  comments: posts,
});

const foundSchema = answerOf({
  pullRequests: nodesOf(
    z.object({ number: z.int(), state: text, headRefOid: text, headRepositoryOwner: person }),
  ),
});

const readSchema = answerOf({
  mergeCommitAllowed: z.boolean(),
  squashMergeAllowed: z.boolean(),
  rebaseMergeAllowed: z.boolean(),
  viewerDefaultMergeMethod: text,
  pullRequest: z.object({
    ...{ number: z.int(), url: z.httpUrl(), title: text, state: text, isDraft: z.boolean() },
    ...{ headRefName: text, baseRefName: text, headRefOid: text },
    ...{ mergeable: text, mergeStateStatus: text, reviewDecision: maybeText },
    mergeCommit: z.object({ oid: text }).nullable(),
    commits: nodesOf(z.object({ commit: z.object({ statusCheckRollup: rollup.nullable() }) })),
    reviews: posts,
    comments: posts,
    reviewThreads: nodesOf(thread),
  }),
});

const STATES: Record<string, PullRequest["state"]> = { MERGED: "merged", CLOSED: "closed" };
const OBSTACLES: Record<string, PullRequest["obstacle"]> = {
  DIRTY: "conflicts",
  BEHIND: "behind",
  BLOCKED: "rules",
};
const REVIEWS: Record<string, PullRequest["review"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes_requested",
  REVIEW_REQUIRED: "review_required",
};

export function foundIn(answer: unknown): Found[] {
  return foundSchema.parse(answer).data.repository.pullRequests.map((found) => ({
    number: found.number,
    isOpen: found.state === "OPEN",
    head: found.headRefOid,
    owner: found.headRepositoryOwner?.login,
  }));
}

export function pullRequestIn(answer: unknown): PullRequest {
  const { pullRequest: read, ...repository } = readSchema.parse(answer).data.repository;
  const { mergeCommitAllowed: merge, squashMergeAllowed: squash, rebaseMergeAllowed: rebase } = repository;
  const isUsual = (method: string): number =>
    Number(method.toUpperCase() === repository.viewerDefaultMergeMethod);
  const checked = read.commits[0]?.commit.statusCheckRollup;
  const onLines = read.reviewThreads.filter(({ isResolved }) => !isResolved);
  return {
    number: read.number,
    url: read.url,
    title: read.title,
    state: STATES[read.state] ?? (read.isDraft ? "draft" : "open"),
    branch: read.headRefName,
    base: read.baseRefName,
    head: read.headRefOid,
    ...(read.mergeCommit && { mergeCommit: read.mergeCommit.oid }),
    obstacle: read.mergeable === "CONFLICTING" ? "conflicts" : OBSTACLES[read.mergeStateStatus],
    review: REVIEWS[read.reviewDecision ?? ""],
    methods: mergeMethods
      .filter((each) => ({ merge, squash, rebase })[each])
      .sort((a, b) => isUsual(b) - isUsual(a)),
    checks: checked?.contexts ?? [],
    checksState: checked
      ? overallState([stateOf(checked.state), ...checked.contexts.map(({ state }) => state)])
      : undefined,
    comments: [
      ...onLines.flatMap(({ comments, path, line }) =>
        commentOf(comments, { path, line: line ?? undefined }),
      ),
      ...[...read.reviews, ...read.comments].flatMap((post) => (post.body.trim() ? commentOf([post]) : [])),
    ],
  };
}

function stateOf(outcome?: string | null): CheckState {
  if (outcome === "SUCCESS") return "passed";
  if (outcome === "PENDING" || outcome === "EXPECTED") return "running";
  return outcome === "SKIPPED" || outcome === "NEUTRAL" ? "skipped" : "failed";
}

/** One failure is worth knowing of while the rest still run. */
function overallState(states: CheckState[]): PullRequest["checksState"] {
  return (["failed", "running"] as const).find((state) => states.includes(state)) ?? "passed";
}

function commentOf(
  all: z.output<typeof posts>,
  place?: Pick<ReviewComment, "path" | "line">,
): ReviewComment[] {
  const [first] = all;
  const shown = all.map(({ author, body }) => ({
    author: author?.login ?? "ghost",
    text: clip(body, TEXT_CHARACTERS),
  }));
  return first ? [{ id: first.id, url: first.url, ...place, posts: shown }] : [];
}
