// SQLite copies its write-ahead log into the database inside whichever commit has filled it, which doubles the time for which
// a large commit blocks the relay. Here that copy is a step of its own, and other requests are served in between.
import type { Database } from "bun:sqlite";
import { statSync } from "node:fs";
import { logged } from "../config/log.ts";

const FULL_BYTES = 2 * 2 ** 20;
/** SQLite still steps in past this, as when many commits follow each other without a pause. */
const MOST_PAGES = 4000;
const PAUSE_MS = 2;

/** Each copy cuts the log's file back, so a longer file means that it has filled again. */
export const LOG_SETTINGS = `PRAGMA journal_size_limit = ${FULL_BYTES}; PRAGMA wal_autocheckpoint = ${MOST_PAGES}`;

export function watchWriteAheadLog(db: Database) {
  // SQLite resolves a link to the database, and keeps the log beside its target.
  const path = `${db.query<{ file: string }, []>("PRAGMA database_list").get()?.file}-wal`;
  let timer: Timer | undefined;
  const copy = logged("copying the write-ahead log", () => {
    timer = undefined;
    db.run("PRAGMA wal_checkpoint(PASSIVE)");
  });
  return {
    noteCommit(): void {
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size > FULL_BYTES) timer ??= setTimeout(copy, PAUSE_MS).unref();
    },
    stop: (): void => clearTimeout(timer),
  };
}
