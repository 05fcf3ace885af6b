import type { TurnOutcome } from "../../../shared/conversations/conversations.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import type { Store } from "../../platform/store/store.ts";

/** A turn has the id of the prompt that began it, if one did. */
export interface TurnRow {
  id: string;
  conversation_id: string;
  mode: Mode;
  model: string | null;
  effort: string | null;
  /** The agent began it by itself. */
  unprompted: number;
  started_at: number;
  last_output_at: number | null;
  /** Stop was asked for: at this time the agent is killed. */
  stop_by: number | null;
  /** The request whose answer the agent was last given, if it has done nothing since. */
  unheard: string | null;
  outcome: TurnOutcome | null;
  ended_at: number | null;
  closing_item: string | null;
}

export interface TurnTable {
  begin(turn: Pick<TurnRow, "id" | "conversation_id" | "mode" | "model" | "effort" | "unprompted">): TurnRow;
  find(id: string): TurnRow | undefined;
  running(conversationId: string): TurnRow | undefined;
  setMode(id: string, mode: Mode): void;
  setLastOutput(id: string, at: number): void;
  setStopBy(id: string, at: number): void;
  setUnheard(id: string, requestId: string | null): void;
  end(id: string, outcome: TurnOutcome, closingItem?: string): void;
  /** As if it had never begun. */
  undo(id: string): void;
}

export function createTurnTable(store: Store): TurnTable {
  return {
    begin: ({ id, conversation_id, mode, model, effort, unprompted }) =>
      store.one(
        `INSERT INTO turns (id, conversation_id, mode, model, effort, unprompted, started_at)
         VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING *`,
        ...[id, conversation_id, mode, model, effort, unprompted, Date.now()],
      ),
    find: (id) => store.get("SELECT * FROM turns WHERE id = ?", id),
    running: (conversationId) =>
      store.get(
        "SELECT * FROM turns INDEXED BY one_running_turn WHERE conversation_id = ? AND outcome IS NULL",
        conversationId,
      ),
    setMode: (id, mode) => void store.run("UPDATE turns SET mode = ? WHERE id = ?", mode, id),
    setLastOutput: (id, at) => void store.run("UPDATE turns SET last_output_at = ? WHERE id = ?", at, id),
    setStopBy: (id, at) => void store.run("UPDATE turns SET stop_by = ? WHERE id = ?", at, id),
    setUnheard: (id, requestId) => void store.run("UPDATE turns SET unheard = ? WHERE id = ?", requestId, id),
    end(id, outcome, closingItem) {
      store.run(
        "UPDATE turns SET outcome = ?, ended_at = ?, closing_item = ? WHERE id = ?",
        ...[outcome, Date.now(), closingItem, id],
      );
    },
    undo: (id) => void store.run("DELETE FROM turns WHERE id = ?", id),
  };
}
