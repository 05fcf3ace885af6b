// Triggers on `items` list each changed message in a backlog. This indexes them after a turn and before a search.
import { logged } from "../../../platform/config/log.ts";
import type { Store } from "../../../platform/store/store.ts";
import type { Context } from "../context.ts";
import { indexedForm } from "./text.ts";

/** A step blocks the event loop, so it is kept to a few milliseconds. */
const STEP_MESSAGES = 200;
const STEP_CHARACTERS = 200_000;
const QUIET_MS = 1000;
const CATCH_UP_TIMEOUT_MS = 5000;

/** Deleting only marks a message's tokens. They stay in the index until it is merged. */
export function purgeSearchIndex(store: Store): void {
  store.commit(() => {
    store.run("DELETE FROM search WHERE rowid IN (SELECT position FROM search_backlog)");
    store.run("INSERT INTO search (search) VALUES ('optimize')");
  });
}

export function createSearchIndex({
  store,
  events,
  alarms,
  now,
}: Pick<Context, "store" | "events" | "alarms" | "now">) {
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
    alarms.set("search-index", now() + delay, work);
  }

  workIn(QUIET_MS);
  events.listen(({ relay }) => {
    const isDue = relay.some(({ event }) => ["turn_ended", "conversation_deleted"].includes(event.type));
    if (isDue) workIn(QUIET_MS);
  });

  return {
    /** True once all that was written is in the index. False if that takes too long to wait for. */
    async catchUp(): Promise<boolean> {
      const deadline = now() + CATCH_UP_TIMEOUT_MS;
      while (now() < deadline) {
        if (!step()) return true;
        await new Promise(setImmediate);
      }
      workIn(0);
      return false;
    },
  };
}
