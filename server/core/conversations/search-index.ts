// Works off the backlog that the triggers on `items` fill: when a turn ends, and before each search.
import { logged } from "../../platform/config/log.ts";
import type { Parts } from "./parts.ts";
import { indexedForm } from "./search-text.ts";

/** A step holds up everything else that the relay does, so it is kept to some milliseconds. */
const STEP_MESSAGES = 200;
const STEP_CHARACTERS = 200_000;
const QUIET_MS = 1000;
const PATIENCE_MS = 5000;

export interface SearchIndex {
  /** True once all that was written is in the index. False if that takes too long to wait for. */
  catchUp(): Promise<boolean>;
}

/** Deleting only marks a message's tokens. They stay in the index until it is merged. */
export function purgeSearchIndex(store: Parts["store"]): void {
  store.commit(() => {
    store.run("DELETE FROM search WHERE rowid IN (SELECT position FROM search_backlog)");
    store.run("INSERT INTO search (search) VALUES ('optimize')");
  });
}

export function createSearchIndex({
  store,
  events,
  alarms,
}: Pick<Parts, "store" | "events" | "alarms">): SearchIndex {
  function index(position: number): number {
    const message = store.get<{ text: string }>(
      "SELECT text FROM items WHERE position = ? AND details ->> 'status' IS NOT 'cancelled'",
      position,
    );
    if (message) {
      const sql = "INSERT OR REPLACE INTO search (rowid, tokens) VALUES (?, ?)";
      store.run(sql, position, indexedForm(message.text));
    } else {
      store.run("DELETE FROM search WHERE rowid = ?", position);
    }
    store.run("DELETE FROM search_backlog WHERE position = ?", position);
    return message?.text.length ?? 0;
  }

  /** True if more is left. */
  function step(): boolean {
    const sql = "SELECT position FROM search_backlog ORDER BY position LIMIT ?";
    const due = store.all<{ position: number }>(sql, STEP_MESSAGES);
    if (due.length === 0) return false;
    return store.commit(() => {
      let characters = 0;
      for (const { position } of due) {
        if (characters > STEP_CHARACTERS) return true;
        characters += index(position);
      }
      return due.length === STEP_MESSAGES;
    }, "lazy");
  }

  function workIn(delay: number): void {
    const work = logged("indexing messages", () => {
      if (step()) workIn(0);
    });
    alarms.set("search-index", Date.now() + delay, work);
  }

  workIn(QUIET_MS);
  events.listen(({ relay }) => {
    const isDue = relay.some(({ event }) => ["turn_ended", "conversation_deleted"].includes(event.type));
    if (isDue) workIn(QUIET_MS);
  });

  return {
    async catchUp() {
      const deadline = Date.now() + PATIENCE_MS;
      while (Date.now() < deadline) {
        if (!step()) return true;
        await new Promise(setImmediate);
      }
      workIn(0);
      return false;
    },
  };
}
