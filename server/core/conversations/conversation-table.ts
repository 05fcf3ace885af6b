import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { QueueHold } from "../../../shared/conversations/conversations.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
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
  unread: number;
  /** The agent's own id for its history. */
  session_id: string | null;
  can_steer: number;
  /** The last turn failed. */
  failed: number;
  /** The last turn left a card open, and the queue waits for it. */
  held: number;
  paused_until: number | null;
  queue_hold: QueueHold | null;
  timers_off: number;
  archived: number;
  created_at: number;
  activity_at: number;
}

type Fresh = Pick<
  ConversationRow,
  "id" | "title" | "titled" | "provider" | "cwd" | "mode" | "model" | "effort"
>;

export interface ConversationTable {
  insert(row: Fresh): void;
  find(id: string): ConversationRow | undefined;
  findAttached(title: string, cwd: string): ConversationRow | undefined;
  /** A key whose value is undefined is left as it is. */
  update(id: string, changes: Partial<ConversationRow>): void;
  markActive(id: string): void;
  remove(id: string): void;
  /** Those with a worker, a running turn, a waiting prompt or an unfinished request. */
  unsettled(): string[];
  /** Archived ones too, latest activity first. */
  all(): ConversationRow[];
  recentFolders(): string[];
  groups(): string[];
  createdBy(creator: string): ConversationRow[];
  facts(id: string): AgentFacts;
  addFacts(id: string, facts: AgentFacts): void;
}

export const COLUMNS = `id, title, titled, provider, cwd, mode, model, effort, group_name, creator, may_start,
  guarded, loop, lent, unread, session_id, can_steer, failed, held, paused_until, queue_hold, timers_off, archived,
  created_at, activity_at`;

export function createConversationTable(store: Store): ConversationTable {
  let lastActivity = 0;

  /** Never the same twice, so that the order of two quick changes is the order of the list. */
  function activityTime(): number {
    lastActivity = Math.max(Date.now(), lastActivity + 1);
    return lastActivity;
  }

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
    insert({ id, title, titled, provider, cwd, mode, model, effort }) {
      store.run(
        `INSERT INTO conversations (id, title, titled, provider, cwd, mode, model, effort, created_at, activity_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9)`,
        ...[id, title, titled, provider, cwd, mode, model, effort, activityTime()],
      );
    },
    find: (id) => store.get(`SELECT ${COLUMNS} FROM conversations WHERE id = ?`, id),
    findAttached: (title, cwd) =>
      store.get(
        `SELECT ${COLUMNS} FROM conversations WHERE provider = ? AND title = ? AND cwd = ?`,
        ATTACHED,
        title,
        cwd,
      ),
    update,
    markActive: (id) => update(id, { activity_at: activityTime() }),
    remove: (id) => void store.run("DELETE FROM conversations WHERE id = ?", id),
    unsettled: () =>
      store
        .all<{ id: string }>(
          `SELECT conversation_id AS id FROM workers
           UNION SELECT conversation_id FROM turns WHERE outcome IS NULL
           UNION SELECT conversation_id FROM prompts WHERE state = 'queued'
           UNION SELECT conversation_id FROM requests WHERE state = 'pending'`,
        )
        .map(({ id }) => id),
    all: () => store.all(`SELECT ${COLUMNS} FROM conversations ORDER BY activity_at DESC`),
    recentFolders: () =>
      store
        .all<{ cwd: string }>(
          "SELECT cwd FROM conversations GROUP BY cwd ORDER BY max(activity_at) DESC LIMIT 8",
        )
        .map(({ cwd }) => cwd),
    groups: () =>
      store
        .all<{ name: string }>(
          "SELECT DISTINCT group_name AS name FROM conversations WHERE group_name NOT NULL ORDER BY name",
        )
        .map(({ name }) => name),
    createdBy: (creator) => store.all(`SELECT ${COLUMNS} FROM conversations WHERE creator = ?`, creator),
    facts,
    addFacts(id, added) {
      store.run(
        "UPDATE conversations SET facts = ? WHERE id = ?",
        JSON.stringify({ ...facts(id), ...added }),
        id,
      );
    },
  };
}
