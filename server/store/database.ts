import { Database } from "bun:sqlite";
import { closeSync, openSync } from "node:fs";
import { hasCode, Refusal } from "../../shared/errors.ts";
import { migrations } from "./migrations.ts";

/** Opens the database and brings it up to date. One that cannot be used is left as it is. */
export function openDatabase(path: string): Database {
  // SQLite gives its side files the mode of the main one.
  closeSync(openSync(path, "a", 0o600));
  const db = new Database(path, { strict: true });
  try {
    db.run("PRAGMA busy_timeout = 5000");
    const applied = db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
    if (applied > migrations.length) {
      throw new Refusal(
        "conflict",
        `${path} was written by a newer version of Beckon (format ${applied}; this version reads up to ` +
          `${migrations.length}). Upgrade Beckon, or set another BECKON_HOME. The file is unchanged.`,
      );
    }
    db.run("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL");
    migrate(db, applied);
    return db;
  } catch (error) {
    db.close();
    if (!hasCode(error, "SQLITE_NOTADB", "SQLITE_CORRUPT")) throw error;
    throw new Refusal(
      "conflict",
      `${path} is damaged or not a database. Restore a copy, or move it away to start afresh.`,
    );
  }
}

function migrate(db: Database, applied: number): void {
  db.transaction(() => {
    for (const [index, migration] of migrations.entries()) {
      if (index < applied) continue;
      db.run(migration);
      db.run(`PRAGMA user_version = ${index + 1}`);
    }
  })();
}

/**
 * Takes the home folder for this process, or returns nothing if another relay has it.
 * The lock is SQLite's on an empty file, so the system frees it however the process ends.
 */
export function lockHome(path: string): Disposable | undefined {
  const lock = new Database(path);
  try {
    lock.run("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock;
  } catch (error) {
    lock.close();
    if (hasCode(error, "SQLITE_BUSY")) return undefined;
    throw error;
  }
}
