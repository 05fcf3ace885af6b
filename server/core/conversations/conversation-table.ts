import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { QueueHold } from "../../../shared/conversations/conversations.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { branchOf, projectOf } from "../../platform/git/project.ts";
import type { Store } from "../../platform/store/store.ts";

/** The provider of a conversation whose agent was started elsewhere. */
export const ATTACHED = "attached";

export interface ConversationRow {
  id: string;
  title: string;
  /** Whether the title is final, or still only the folder's name. */
  titled: number;
  provider: string;
  cwd: string;
  project: string | null;
  branch: string | null;
  /** The folder that its worktree was made for. */
  source_cwd: string | null;
  /** Where its agent was started, if that has since entered a worktree of its own. */
  moved_from: string | null;
  /** A `PullRequestSummary`, as JSON. */
  pull_request: string | null;
  /** Its `ChangeCounts`, as JSON. */
  changes: string | null;
  mode: Mode;
  model: string | null;
  effort: string | null;
  group_name: string | null;
  creator: string | null;
  may_start: number;
  guarded: number;
  loop: string | null;
  /** The agent's own terminal program has it, so the relay starts no turn. */
  lent: number;
  /** Its `TerminalSession`, as JSON. */
  terminal: string | null;
  unread: number;
  reviewed: number;
  /** The agent's own id for its history. */
  session_id: string | null;
  /** Its next agent must be given the transcript, as after a fork or an undo. */
  inherits: number;
  /** What to tell its agent with the next prompt. */
  agent_note: string | null;
  can_steer: number;
  /** The last turn failed. */
  failed: number;
  /** The last turn left a card open, and the queue waits for it. */
  waits_for_card: number;
  paused_until: number | null;
  queue_hold: QueueHold | null;
  timers_off: number;
  archived: number;
  created_at: number;
  activity_at: number;
}

type NewRow = Pick<
  ConversationRow,
  "id" | "title" | "titled" | "provider" | "cwd" | "mode" | "model" | "effort"
>;

export type ConversationTable = ReturnType<typeof createConversationTable>;

export const COLUMNS = `id, title, titled, provider, cwd, mode, model, effort, group_name, creator, may_start,
  guarded, loop, lent, terminal, unread, session_id, can_steer, failed, waits_for_card, paused_until, queue_hold, timers_off, archived,
  project, branch, source_cwd, moved_from, pull_request, changes, reviewed, inherits, agent_note, created_at, activity_at`;

export function createConversationTable(store: Store, now: () => number) {
  let lastActivity = 0;

  /** Always increases, so two changes within one millisecond still sort in their order. */
  function activityTime(): number {
    lastActivity = Math.max(now(), lastActivity + 1);
    return lastActivity;
  }

  /** A key whose value is undefined is left as it is. */
  function update(id: string, changes: Partial<ConversationRow>): void {
    for (const [column, value] of Object.entries(changes)) {
      if (value !== undefined) store.run(`UPDATE conversations SET ${column} = ? WHERE id = ?`, value, id);
    }
  }

  function facts(id: string): AgentFacts {
    return JSON.parse(
      store.get<{ facts: string }>("SELECT facts FROM conversations WHERE id = ?", id)?.facts ?? "{}",
    );
  }

  return {
    insert({ id, title, titled, provider, cwd, mode, model, effort }: NewRow): void {
      store.run(
        `INSERT INTO conversations (id, title, titled, provider, cwd, mode, model, effort, created_at, activity_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9)`,
        ...[id, title, titled, provider, cwd, mode, model, effort, activityTime()],
      );
    },
    find: (id: string): ConversationRow | undefined =>
      store.get(`SELECT ${COLUMNS} FROM conversations WHERE id = ?`, id),
    findAttached: (title: string, cwd: string): ConversationRow | undefined =>
      store.get(
        `SELECT ${COLUMNS} FROM conversations WHERE provider = ? AND title = ? AND cwd = ?`,
        ATTACHED,
        title,
        cwd,
      ),
    update,
    markActive: (id: string): void => update(id, { activity_at: activityTime() }),
    /** Reads its project and its branch from its folder, if that is there. */
    locate(id: string, cwd: string): void {
      if (isAbsolute(cwd) && existsSync(cwd))
        update(id, { project: projectOf(cwd), branch: branchOf(cwd) ?? null });
    },
    endInheritance: (id: string): void =>
      void store.run("UPDATE conversations SET inherits = 0 WHERE id = ? AND inherits", id),
    remove: (id: string): void => void store.run("DELETE FROM conversations WHERE id = ?", id),
    /** Those with a worker, an unfinished turn, a waiting prompt, an unfinished request or a session in a terminal. */
    active: (): string[] =>
      store
        .all<{ id: string }>(
          `SELECT conversation_id AS id FROM workers
           UNION SELECT conversation_id FROM turns WHERE phase != 'ended'
           UNION SELECT conversation_id FROM prompts WHERE state = 'queued'
           UNION SELECT conversation_id FROM requests WHERE state = 'pending'
           UNION SELECT id FROM conversations WHERE terminal NOT NULL`,
        )
        .map(({ id }) => id),
    /** Archived ones too, latest activity first. */
    where(filter: Partial<ConversationRow>): ConversationRow[] {
      const conditions = Object.keys(filter).map((column) => `${column} = ?`);
      return store.all(
        `SELECT ${COLUMNS} FROM conversations WHERE ${conditions.join(" AND ") || "TRUE"} ORDER BY activity_at DESC`,
        ...Object.values(filter),
      );
    },
    under: (folder: string): ConversationRow[] =>
      store.all(
        `SELECT ${COLUMNS} FROM conversations WHERE instr(cwd || '/', ?1) = 1 OR instr(moved_from || '/', ?1) = 1
         ORDER BY activity_at DESC`,
        `${folder}/`,
      ),
    /** The unarchived ones of a project that have changes. */
    withChanges: (project: string): ConversationRow[] =>
      store.all(
        `SELECT ${COLUMNS} FROM conversations WHERE project = ? AND changes NOT NULL AND NOT archived`,
        project,
      ),
    /** Leaves out those inside `scratch`. */
    recentFolders: (scratch: string): string[] =>
      store
        .all<{ folder: string }>(
          `SELECT coalesce(source_cwd, moved_from, cwd) AS folder FROM conversations WHERE instr(folder, ?) != 1
           GROUP BY folder ORDER BY max(activity_at) DESC LIMIT 8`,
          `${scratch}/`,
        )
        .map(({ folder }) => folder),
    /** The latest that the owner started, in a project or in a repository elsewhere. */
    lastStartedIn: ({ project, cwd }: { project?: string; cwd?: string }): ConversationRow | undefined =>
      store.get(
        `SELECT ${COLUMNS} FROM conversations WHERE (project = ? OR cwd = ?) AND creator IS NULL AND provider != ?
         ORDER BY created_at DESC LIMIT 1`,
        ...[project ?? null, cwd ?? null, ATTACHED],
      ),
    groups: (): string[] =>
      store
        .all<{ name: string }>(
          "SELECT DISTINCT group_name AS name FROM conversations WHERE group_name NOT NULL ORDER BY name",
        )
        .map(({ name }) => name),
    facts,
    addFacts(id: string, added: AgentFacts): void {
      store.run(
        "UPDATE conversations SET facts = ? WHERE id = ?",
        JSON.stringify({ ...facts(id), ...added }),
        id,
      );
    },
  };
}
