import type { TurnOutcome } from "../../shared/conversations.ts";
import type { Store } from "../store/store.ts";

/** A turn has the id of the prompt that began it. */
export interface TurnRow {
  id: string;
  conversation_id: string;
  started_at: number;
  last_output_at: number | null;
  /** Stop was asked for: at this time the agent is killed. */
  stop_by: number | null;
}

export interface TurnTable {
  begin(id: string, conversationId: string): TurnRow;
  running(conversationId: string): TurnRow | undefined;
  setLastOutput(id: string, at: number): void;
  setStopBy(id: string, at: number): void;
  end(id: string, outcome: TurnOutcome): void;
  /** As if it had never begun. */
  undo(id: string): void;
}

export function createTurnTable(store: Store): TurnTable {
  return {
    begin: (id, conversationId) =>
      store.one(
        "INSERT INTO turns (id, conversation_id, started_at) VALUES (?, ?, ?) RETURNING *",
        id,
        conversationId,
        Date.now(),
      ),
    running: (conversationId) =>
      store.get(
        "SELECT * FROM turns INDEXED BY one_running_turn WHERE conversation_id = ? AND outcome IS NULL",
        conversationId,
      ),
    setLastOutput: (id, at) => void store.run("UPDATE turns SET last_output_at = ? WHERE id = ?", at, id),
    setStopBy: (id, at) => void store.run("UPDATE turns SET stop_by = ? WHERE id = ?", at, id),
    end: (id, outcome) =>
      void store.run("UPDATE turns SET outcome = ?, ended_at = ? WHERE id = ?", outcome, Date.now(), id),
    undo: (id) => void store.run("DELETE FROM turns WHERE id = ?", id),
  };
}
