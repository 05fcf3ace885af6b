import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf, Refusal } from "../../shared/http/errors.ts";
import { isRestored, readRecord, recordOf, writeRecord } from "../features/restore/record.ts";
import { expandTilde, type Home, openHome } from "../platform/config/home.ts";
import { realPathOf } from "../platform/files/confine.ts";
import { checkFormat, isBackupFile, lockHome, openToRead, writeBackup } from "../platform/store/database.ts";
import { createStore } from "../platform/store/store.ts";
import { copyHomeFiles, timeStamp } from "./backup.ts";
import { runTemporaryRelay } from "./temporary-relay.ts";

export async function run(args: string[]): Promise<void> {
  const options = { "keep-access": { type: "boolean", default: false } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [given] = positionals;
  if (!given || positionals.length > 1)
    throw new Refusal("invalid_input", "Give the one file or folder that `beckon backup` wrote.");
  const home = openHome();
  replaceData(home, resolve(expandTilde(given)), values["keep-access"]);
  await runTemporaryRelay(home, { endAgents: false });
  console.log("Start the relay with `beckon start` or `beckon service restart`.");
}

function replaceData(home: Home, backup: string, keepAccess: boolean): void {
  using lock = lockHome(home.lock);
  if (!lock) throw new Refusal("conflict", `A relay is running on ${home.root}. Run \`beckon stop\` first.`);
  const isFolder = statSync(backup, { throwIfNoEntry: false })?.isDirectory();
  // The database may be a link to another disk, and a file can be renamed only within one.
  const database = realPathOf(home.database) ?? home.database;
  const draft = `${database}.restoring`;
  const replaced = join(home.backups, `replaced-${timeStamp()}`);
  try {
    copyChecked(isFolder ? join(backup, basename(home.database)) : backup, draft);
    if (existsSync(database)) recordPresentDatabase(home);
    if (keepAccess) keepAccessOf(home, draft);
    if (isFolder) copyHomeFiles(backup, home.root, replaced);
    setAside(database, join(replaced, basename(home.database)));
    renameSync(draft, database);
  } finally {
    rmSync(draft, { force: true });
  }
  if (!existsSync(replaced)) return;
  console.log(
    `Written over: ${readdirSync(replaced).sort().join(", ")}. What was there is kept in ${replaced}`,
  );
  console.log("To undo this, restore that folder with --keep-access.");
}

function copyChecked(source: string, draft: string): void {
  const remedy = "Nothing was changed. Give a copy that `beckon backup` wrote.";
  if (!existsSync(source)) throw new Refusal("not_found", `There is no ${source}. ${remedy}`);
  using db = openToRead(source);
  try {
    checkFormat(db, source);
    db.run("SELECT 1 FROM meta, conversations, cards LIMIT 1");
    const verdict = db.query<{ quick_check: string }, []>("PRAGMA quick_check(1)").get()?.quick_check;
    if (verdict !== "ok") throw new Error(verdict);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      "invalid_input",
      `${source} is damaged or is not Beckon's (${messageOf(error)}). ${remedy}`,
    );
  }
  writeBackup(db, draft);
}

/**
 * Writes a restore record for the database that is being replaced, if this version has never run on it and so
 * has written none. The record is how the relay learns what was revoked after the backup.
 */
function recordPresentDatabase(home: Home): void {
  if (isBackupFile(home.database)) return;
  try {
    using db = openToRead(home.database);
    const store = createStore(db);
    if (!readRecord(home, store) && !isRestored(home, store)) writeRecord(home, store, recordOf(store));
  } catch (error) {
    console.error(`The database that is being replaced cannot be read: ${messageOf(error)}`);
  }
}

function keepAccessOf(home: Home, copy: string): void {
  using db = openToRead(copy);
  const store = createStore(db);
  writeRecord(home, store, {
    standing: recordOf(store).standing,
    workers: readRecord(home, store)?.workers ?? [],
  });
}

/**
 * Copies the old database as plain files, since it may be damaged. The write-ahead log is copied too, because
 * it holds the latest changes.
 */
function setAside(database: string, target: string): void {
  const suffixes = ["", "-wal"].filter((suffix) => existsSync(database + suffix));
  if (suffixes.length > 0) mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  for (const suffix of suffixes) copyFileSync(database + suffix, target + suffix);
  for (const suffix of ["-wal", "-shm"]) rmSync(database + suffix, { force: true });
}
