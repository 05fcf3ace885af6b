import type { WorkerCommand } from "../../../shared/agents/worker.ts";
import type { ProcessTree } from "../../platform/processes/process-tree.ts";
import type { Store } from "../../platform/store/store.ts";

export interface Worker {
  id: string;
  conversationId: string;
  /** A hash of the build and the launch settings that it was started with. */
  fingerprint: string;
  tree?: ProcessTree;
  /** Whether a relay has ever connected to it. If not, it cannot have received a command. */
  contacted: boolean;
  /** It takes no more commands, and is remembered only until its processes are gone. */
  leaving: boolean;
  lastEvent: number;
}

export interface NumberedCommand {
  number: number;
  command: WorkerCommand;
}

interface WorkerRow {
  id: string;
  conversation_id: string;
  fingerprint: string;
  process_tree: string | null;
  contacted: number;
  leaving: number;
  last_event: number;
}

export function createWorkerTable(store: Store) {
  function findBy(column: "id" | "conversation_id", value: string): Worker | undefined {
    const row = store.get<WorkerRow>(`SELECT * FROM workers WHERE ${column} = ?`, value);
    return row && workerOf(row);
  }

  function set(id: string, column: keyof WorkerRow, value: string | number): void {
    store.run(`UPDATE workers SET ${column} = ? WHERE id = ?`, value, id);
  }

  return {
    insert(id: string, conversationId: string, fingerprint: string): void {
      store.run(
        "INSERT INTO workers (id, conversation_id, fingerprint) VALUES (?, ?, ?)",
        id,
        conversationId,
        fingerprint,
      );
    },
    find: (id: string): Worker | undefined => findBy("id", id),
    ofConversation: (conversationId: string): Worker | undefined => findBy("conversation_id", conversationId),
    all: (): Worker[] => store.all<WorkerRow>("SELECT * FROM workers").map(workerOf),
    setTree: (id: string, tree: ProcessTree): void => set(id, "process_tree", JSON.stringify(tree)),
    setContacted: (id: string): void => set(id, "contacted", 1),
    setLeaving: (id: string): void => set(id, "leaving", 1),
    setLastEvent: (id: string, number: number): void => set(id, "last_event", number),
    remove: (id: string): void => void store.run("DELETE FROM workers WHERE id = ?", id),
    addCommand(id: string, command: WorkerCommand): NumberedCommand {
      const { number } = store.one<{ number: number }>(
        "UPDATE workers SET last_command = last_command + 1 WHERE id = ? RETURNING last_command AS number",
        id,
      );
      store.run(
        "INSERT INTO worker_commands (worker_id, number, body) VALUES (?, ?, ?)",
        id,
        number,
        JSON.stringify(command),
      );
      return { number, command };
    },
    unacknowledged: (id: string): NumberedCommand[] =>
      store
        .all<{ number: number; body: string }>(
          "SELECT number, body FROM worker_commands WHERE worker_id = ? ORDER BY number",
          id,
        )
        .map(({ number, body }) => ({ number, command: JSON.parse(body) })),
    acknowledge(id: string, number: number): void {
      store.run("DELETE FROM worker_commands WHERE worker_id = ? AND number <= ?", id, number);
    },
  };
}

function workerOf(row: WorkerRow): Worker {
  return {
    id: row.id,
    conversationId: row.conversation_id,
    fingerprint: row.fingerprint,
    tree: row.process_tree === null ? undefined : JSON.parse(row.process_tree),
    contacted: row.contacted === 1,
    leaving: row.leaving === 1,
    lastEvent: row.last_event,
  };
}
