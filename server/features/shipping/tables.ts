// What shipping stores: the git jobs that were asked for, and each conversation's pull request as last seen.
import type { Changes } from "../../../shared/features/changes.ts";
import type { JobState } from "../../../shared/features/jobs.ts";
import type { GitAction, GitJob, PullRequest } from "../../../shared/features/shipping.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import type { WorktreeBase } from "../../platform/git/branch-base.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { type Alarms, iso } from "../../platform/store/time.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { HostedRepository } from "./hosts.ts";

export interface ShippingOptions {
  home: Home;
  store: Store;
  events: EventLog;
  alarms: Alarms;
  now(): number;
  conversations: Conversations;
  jobs: Jobs;
  baseOf(conversationId: string): WorktreeBase | undefined;
  uncommittedIn(conversationId: string): Promise<Changes>;
}

export type ShippingDeps = ShippingOptions & { tables: ReturnType<typeof createTables> };

export interface StoredJob {
  job: GitJob;
  state: JobState;
  /** Where the branch was when it began. */
  head?: string;
}

export interface Watched {
  repository: HostedRepository;
  pullRequest: PullRequest;
  checkedAt: number;
  /** When it last changed, or may have. The longer ago, the less often it is polled. */
  changedAt: number;
  /** Why the last look failed. */
  problem?: string;
  /** The head and the outcome of its checks that the owner was last told of. */
  announced?: string;
}

export function createTables({ store, events, conversations }: ShippingOptions) {
  const write = events.listWriter("shipping");

  function pullRequestOf(conversationId: string): Watched | undefined {
    const sql = "SELECT watched FROM pull_requests WHERE conversation_id = ?";
    const row = store.get<{ watched: string }>(sql, conversationId);
    return row && JSON.parse(row.watched);
  }

  return {
    /** `tree` is the top of the working tree, which several conversations may share. */
    addJob({ id, request }: GitJob, conversationId: string, tree: string, head?: string): void {
      const sql = `INSERT INTO git_jobs (id, conversation_id, tree, action, request, head, state)
        VALUES (?, ?, ?, ?, ?, ?, 'running')`;
      write(sql, id, conversationId, tree, request.action, JSON.stringify(request), head);
    },
    /** Undefined for a job of another kind. */
    endJob(id: string, state: JobState): { conversationId: string; action: GitAction } | undefined {
      write("UPDATE git_jobs SET state = ? WHERE id = ?", state, id);
      return store.get("SELECT conversation_id AS conversationId, action FROM git_jobs WHERE id = ?", id);
    },
    runningIn: (tree: string): string | undefined =>
      store.get<{ id: string }>("SELECT id FROM git_jobs WHERE state = 'running' AND tree = ?", tree)?.id,
    latestJob(conversationId: string, action?: GitAction): StoredJob | undefined {
      const row = store.get<{ id: string; request: string; state: JobState; head: string | null }>(
        "SELECT * FROM git_jobs WHERE conversation_id = ? AND action = coalesce(?, action) ORDER BY number DESC",
        ...[conversationId, action],
      );
      if (!row) return undefined;
      const { id, request, state, head } = row;
      return { job: { id, request: JSON.parse(request) }, state, head: head ?? undefined };
    },

    pullRequestOf,
    shownPullRequest(id: string): { pullRequest?: PullRequest; checkedAt?: string; problem?: string } {
      const { pullRequest, checkedAt, problem } = pullRequestOf(id) ?? {};
      return { pullRequest, checkedAt: checkedAt ? iso(checkedAt) : undefined, problem };
    },
    /** Devices hear of it only if what they show has changed. */
    savePullRequest(id: string, watched: Watched): void {
      const before = pullRequestOf(id);
      const { number, state, checksState, comments } = watched.pullRequest;
      store.commit(() => {
        store.run("INSERT OR REPLACE INTO pull_requests VALUES (?, ?)", id, JSON.stringify(watched));
        if (before?.problem === watched.problem && Bun.deepEquals(before?.pullRequest, watched.pullRequest))
          return;
        events.announce({ type: "changed", topic: "shipping" });
        conversations.setPullRequest(id, { number, state, checksState, comments: comments.length });
      }, "lazy");
    },
    /** The unarchived conversations whose pull request is open. */
    watched: (): string[] =>
      store
        .all<{ id: string }>(
          `SELECT conversation_id AS id FROM pull_requests
           WHERE watched ->> '$.pullRequest.state' IN ('open', 'draft')`,
        )
        .map(({ id }) => id)
        .filter((id) => conversations.read.records({ id })[0]?.archived === false),
  };
}
