// What the guard keeps for one conversation, across restarts.
import type { Store } from "../../platform/store/store.ts";

const KEPT_OUTPUTS = 20;

/** The conversation whose agent started a sub-agent, as it stood then. */
export interface Caller {
  loop: string;
  planning: boolean;
}

interface StoredValues {
  /** What was ignored at the first call. */
  ignored: string[];
  /** The agent's changes since project code last ran, for the next card that would run it unconfined. */
  unrun: string;
  caller: Caller;
}

export type GuardState = ReturnType<typeof guardStateOf>;

export function guardStateOf(store: Store, conversationId: string) {
  return {
    get<Name extends keyof StoredValues>(name: Name): StoredValues[Name] | undefined {
      const sql = "SELECT value FROM guard_notes WHERE conversation_id = ? AND name = ?";
      const row = store.get<{ value: string }>(sql, conversationId, name);
      return row && JSON.parse(row.value);
    },
    set<Name extends keyof StoredValues>(name: Name, value: StoredValues[Name]): void {
      store.run(
        "INSERT OR REPLACE INTO guard_notes VALUES (?, ?, ?)",
        conversationId,
        name,
        JSON.stringify(value),
      );
    },
    /** Gives the id by which to read it again. */
    keepOutput: (text: string): number =>
      store.commit(() => {
        store.run(
          `DELETE FROM tool_outputs WHERE id IN
           (SELECT id FROM tool_outputs WHERE conversation_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`,
          ...[conversationId, KEPT_OUTPUTS - 1],
        );
        const sql = "INSERT INTO tool_outputs (conversation_id, text) VALUES (?, ?) RETURNING id";
        return store.one<{ id: number }>(sql, conversationId, text).id;
      }, "lazy"),
    output(id: number): string | undefined {
      const sql = "SELECT text FROM tool_outputs WHERE id = ? AND conversation_id = ?";
      return store.get<{ text: string }>(sql, id, conversationId)?.text;
    },
  };
}
