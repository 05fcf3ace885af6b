// Triggers on `items` list each changed message in a backlog. This indexes them after a turn and before a search.
// A step blocks the event loop, so each is kept to a few milliseconds.
import { logged } from "../../../platform/config/log.ts";
import type { Store } from "../../../platform/store/store.ts";
import type { Context } from "../context.ts";
import { bytesThrough, PART_BYTES, partAfter, readPart, rowOfPart } from "./parts.ts";
import { indexedForm } from "./text.ts";

const STEP_MESSAGES = 100;
/** Together these let merging keep up with indexing. If it fell behind, SQLite would catch up in one long step. */
const MERGED_PAGES = 16;
const MERGES_PER_STEP = 8;
const QUIET_MS = 1000;
const CATCH_UP_TIMEOUT_MS = 5000;

interface Due {
  position: number;
  indexedBytes: number;
}

/** Deleting only marks a message's tokens. They stay in the index until it is merged. */
export function purgeSearchIndex(store: Store): void {
  store.commit(() => {
    const sql = "SELECT position FROM search_backlog WHERE position NOT IN (SELECT position FROM items)";
    for (const { position } of store.all<{ position: number }>(sql)) unindex(store, position);
    // The first may only finish a merge that is under way, and keep what that had already copied.
    for (let pass = 0; pass < 2; pass++) store.run("INSERT INTO search (search) VALUES ('optimize')");
  });
}

function unindex(store: Store, position: number): void {
  const rows = store.all<{ id: number }>(
    "SELECT id FROM search_docsize WHERE id = ? OR (id >= ? AND id < ?)",
    ...[position, rowOfPart({ position, part: 0 }), rowOfPart({ position: position - 1, part: 0 })],
  );
  for (const { id } of rows) store.run("DELETE FROM search WHERE rowid = ?", id);
}

export function createSearchIndex({
  store,
  events,
  alarms,
  now,
}: Pick<Context, "store" | "events" | "alarms" | "now">) {
  let mergesDue = 0;

  function indexNextPart({ position, indexedBytes }: Due): void {
    const part = partAfter(indexedBytes);
    if (part === 0) unindex(store, position);
    const read = readPart(store, { position, part });
    if (read) {
      const row = part === 0 && read.isLast ? position : rowOfPart({ position, part });
      store.run("INSERT OR REPLACE INTO search (rowid, tokens) VALUES (?, ?)", row, indexedForm(read.text));
    }
    if (!read || read.isLast) store.run("DELETE FROM search_backlog WHERE position = ?", position);
    else
      store.run(
        "UPDATE search_backlog SET indexed_bytes = ? WHERE position = ?",
        bytesThrough(part),
        position,
      );
  }

  /** The newest that make one step. They come oldest first, as the index takes rows quickest in that order. */
  function nextDue(): Due[] {
    const newest = store.all<Due & { bytes: number | null }>(
      `SELECT position, indexed_bytes AS indexedBytes, octet_length(text) AS bytes
       FROM search_backlog LEFT JOIN items USING (position) ORDER BY position DESC LIMIT ?`,
      STEP_MESSAGES,
    );
    let room = PART_BYTES;
    const fitting = newest.filter(({ bytes }, index) => {
      room -= bytes ?? 0;
      return index === 0 || room >= 0;
    });
    return fitting.reverse();
  }

  /** False if there was nothing to merge, which SQLite tells only by the number of rows that changed. */
  function merge(): boolean {
    const before = store.changedRows();
    store.run("INSERT INTO search (search, rank) VALUES ('merge', ?)", MERGED_PAGES);
    return store.changedRows() - before > 1;
  }

  /** False if nothing was left to do. */
  function step(): boolean {
    if (mergesDue > 0) {
      mergesDue = store.commit(merge, "lazy") ? mergesDue - 1 : 0;
      return true;
    }
    const due = nextDue();
    if (due.length === 0) return false;
    store.commit(() => due.forEach(indexNextPart), "lazy");
    mergesDue = MERGES_PER_STEP;
    return true;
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
