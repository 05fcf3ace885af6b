// What is stored for one guarded conversation, so that it survives a restart.
import type { Store } from "../../platform/store/store.ts";

const KEPT_OUTPUTS = 20;

/** The loop and mode of the conversation that started a sub-agent, as they were at that moment. */
export interface Caller {
  loop: string;
  planning: boolean;
}

interface StoredValues {
  /** The paths that git ignored at the first call. They stay ignored even if the agent edits `.gitignore`. */
  ignored: string[];
  /** The agent's changes since project code last ran. The next card for running it without a sandbox shows them. */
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
    /** Stores a long output for `readOutput`, and returns its id. Only the newest are kept. */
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
