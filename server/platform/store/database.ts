import { Database } from "bun:sqlite";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { hasCode, messageOf, Refusal } from "../../../shared/http/errors.ts";
import { log } from "../config/log.ts";
import { explainStorageFault } from "../config/storage-faults.ts";
import { migrations } from "./migrations.ts";
import { LOG_SETTINGS } from "./write-ahead-log.ts";

/**
 * A key in `meta`. It is set when a backup is opened as the database, and cleared when the restore is
 * complete.
 */
export const COPIED_KEY = "copied";
/** In `meta`: when this database took the place of another in its home folder. */
export const REPLACED_AT_KEY = "replaced_at";

/** In SQLite's header, this byte is 2 for a database with a write-ahead log, and otherwise 1. */
const WRITE_VERSION_OFFSET = 18;

/** The search index needs `contentless_delete`. */
const OLDEST_SQLITE = "3.43.0";

/** Bun brings its own SQLite to Linux, but uses the system's on macOS. */
export function checkSqlite(): void {
  using db = new Database(":memory:");
  const found = db.query<{ version: string }, []>("SELECT sqlite_version() AS version").get()?.version ?? "0";
  if (Bun.semver.order(found, OLDEST_SQLITE) >= 0) return;
  throw new Refusal(
    "conflict",
    `Beckon needs SQLite ${OLDEST_SQLITE} or later, and this system has ${found}. Upgrade to macOS 14 or later.`,
  );
}

/** Opens the database and brings it up to date. One that cannot be used is left as it is. */
export function openDatabase(path: string): Database {
  checkSqlite();
  // SQLite gives its side files the mode of the main one.
  closeSync(openSync(path, "a", 0o600));
  const isBackup = isBackupFile(path);
  // A backup has no write-ahead log, so this one belongs to the overwritten database. SQLite would apply it
  // to the backup, so move it away.
  const wal = `${realpathSync(path)}-wal`;
  if (isBackup && existsSync(wal)) renameSync(wal, `${wal}.replaced`);
  const db = new Database(path, { strict: true });
  try {
    db.run("PRAGMA busy_timeout = 5000");
    const applied = checkFormat(db, path);
    // Record this now, because once WAL mode is on, the file no longer looks like a backup.
    if (isBackup && applied > 0) db.run("INSERT OR REPLACE INTO meta VALUES (?, '1')", [COPIED_KEY]);
    // This holds for a new file at once, and for an older one from its next VACUUM. Setting it again would take a write.
    if (db.query("PRAGMA auto_vacuum").values()[0]?.[0] === 0) db.run("PRAGMA auto_vacuum = INCREMENTAL");
    db.run(LOG_SETTINGS);
    db.run("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL");
    if (applied > 0 && applied < migrations.length) backUpBeforeMigrating(db, path, applied);
    migrate(db, applied);
    return db;
  } catch (error) {
    db.close();
    const explanation = explainStorageFault(error);
    throw explanation ? new Refusal("conflict", `${path}: ${messageOf(error)}. ${explanation}`) : error;
  }
}

/** A relay's own database always has a write-ahead log, and no copy that `writeBackup` makes has one. */
export function isBackupFile(path: string): boolean {
  const file = openSync(path, "r");
  const byte = Buffer.alloc(1);
  try {
    readSync(file, byte, 0, 1, WRITE_VERSION_OFFSET);
  } finally {
    closeSync(file);
  }
  return byte[0] === 1;
}

/** Gives the database's format, unless this version cannot read it. */
export function checkFormat(db: Database, path: string): number {
  const format = db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
  if (format <= migrations.length) return format;
  throw new Refusal(
    "conflict",
    `${path} was written by a newer version of Beckon (format ${format}; this version reads up to ` +
      `${migrations.length}). Upgrade Beckon, or set another BECKON_HOME. The file is unchanged.`,
  );
}

function backUpBeforeMigrating(db: Database, path: string, applied: number): void {
  const name = join(dirname(path), "backups", `before-upgrade-from-format-${applied}`);
  // Restoring an old backup upgrades another database from the same format, and the first copy must stay.
  const state = db.query<{ n: number }, []>("SELECT total(seq) AS n FROM sqlite_sequence").get()?.n;
  const copy = existsSync(`${name}.db`) ? `${name}-at-${state}.db` : `${name}.db`;
  try {
    writeBackup(db, copy);
  } catch (error) {
    if (hasCode(error, "SQLITE_CORRUPT")) throw error;
    throw new Refusal(
      "conflict",
      `This version must upgrade ${path}, but could not first copy it to ${copy}: ${messageOf(error)}. ` +
        "Make room there and start again. The database is unchanged.",
    );
  }
  log(`Upgrading the database. A copy of it as it was is in ${copy}`);
}

/** Opens the database beside a running relay, or with none. It is neither made nor upgraded. */
export function openToRead(path: string): Database {
  if (!existsSync(path)) {
    throw new Refusal("not_found", `There is no database at ${path} yet. \`beckon start\` makes it.`);
  }
  const db = new Database(path, { readonly: true, strict: true });
  db.run("PRAGMA busy_timeout = 5000");
  return db;
}

/** Writes a consistent snapshot, even while the relay is writing. `target` appears whole or not at all. */
export function writeBackup(db: Database, target: string): void {
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  const draft = `${target}.${process.pid}.tmp`;
  closeSync(openSync(draft, "w", 0o600));
  try {
    db.run("VACUUM INTO ?", [draft]);
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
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
    // Wait briefly, because `isHomeLocked` in another process holds a read lock for a moment.
    lock.run("PRAGMA busy_timeout = 250; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock;
  } catch (error) {
    lock.close();
    if (hasCode(error, "SQLITE_BUSY")) return undefined;
    throw error;
  }
}

/** Whether a relay has the home folder. This is what "a relay is running" means to every command. */
export function isHomeLocked(path: string): boolean {
  using lock = new Database(path);
  try {
    lock.run("PRAGMA schema_version");
    return false;
  } catch (error) {
    if (hasCode(error, "SQLITE_BUSY")) return true;
    throw error;
  }
}
