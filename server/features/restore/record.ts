// Records kept outside the database, from which the relay detects that an older copy was restored. Each relay
// id has two files: `.count` holds the number of synced changes, and `.json` holds the access rows and
// workers that existed after the last of them.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { createWorkerTable } from "../../agents/supervisor/worker-table.ts";
import type { Home } from "../../platform/config/home.ts";
import { parseJsonFile } from "../../platform/config/json-file.ts";
import { logged } from "../../platform/config/log.ts";
import { readText } from "../../platform/files/text-file.ts";
import { writeAtomically } from "../../platform/files/write-atomically.ts";
import { COPIED_KEY } from "../../platform/store/database.ts";
import type { Store } from "../../platform/store/store.ts";
import { readAccessKeys } from "./access-rows.ts";

const recordSchema = z.object({
  standing: z.record(z.string(), z.array(z.string())),
  workers: z.array(z.object({ pid: z.number(), started: z.number(), boot: z.string(), mark: z.string() })),
});
type RelayRecord = z.infer<typeof recordSchema>;

/** The count is written over in place, which takes no new room on a full disk. */
const COUNT_DIGITS = 16;

const fileOf = (home: Home, store: Store, extension: "json" | "count"): string =>
  join(home.records, `${store.meta("relay_id")}.${extension}`);

const recordFiles = (home: Home): string[] =>
  existsSync(home.records) ? readdirSync(home.records).map((name) => join(home.records, name)) : [];

const parseRecord = (file: string): RelayRecord => parseJsonFile(file, readText(file), recordSchema);

const syncedChanges = (store: Store): number => Number(store.meta("synced_changes") ?? 0);

/** Whether this database is not the one that the relay last wrote to in this home folder. */
export function isRestored(home: Home, store: Store): boolean {
  if (!store.meta("relay_id")) return false;
  if (store.meta(COPIED_KEY)) return true;
  const count = fileOf(home, store, "count");
  if (existsSync(count)) return syncedChanges(store) < Number(readText(count));
  // There is no count file. If the database has no count either and no other relay has left one, the database
  // is being upgraded from a format that kept none. Otherwise it came from elsewhere.
  return syncedChanges(store) > 0 || recordFiles(home).some((file) => file.endsWith(".count"));
}

/** Whether this database is new, in a home folder that has had another. */
export function isNewInUsedHome(home: Home, store: Store): boolean {
  return !store.meta("relay_id") && recordFiles(home).length > 0;
}

/** Marks the restore as complete. Call it inside the transaction that repairs the database. */
export function clearRestored(home: Home, store: Store): void {
  const count = Math.max(syncedChanges(store), Number(readText(fileOf(home, store, "count")))) + 1;
  store.run("INSERT OR REPLACE INTO meta VALUES ('synced_changes', ?)", String(count));
  store.run("DELETE FROM meta WHERE key = ?", COPIED_KEY);
}

export function readRecord(home: Home, store: Store): RelayRecord | undefined {
  const file = fileOf(home, store, "json");
  return existsSync(file) ? parseRecord(file) : undefined;
}

/** The workers recorded for every database that has been used in this home folder. */
export function recordedWorkers(home: Home): RelayRecord["workers"] {
  return recordFiles(home).flatMap((file) => (file.endsWith(".json") ? parseRecord(file).workers : []));
}

export function recordOf(store: Store): RelayRecord {
  const workers = createWorkerTable(store).all();
  return { standing: readAccessKeys(store), workers: workers.flatMap(({ tree }) => tree ?? []) };
}

export function writeRecord(home: Home, store: Store, record: RelayRecord): void {
  const file = fileOf(home, store, "json");
  try {
    writeAtomically(file, JSON.stringify(record));
  } catch (error) {
    // An outdated record would let a restore bring back access that has just been revoked.
    rmSync(file, { force: true });
    throw error;
  }
}

/**
 * Updates the record after each synced change. Unsynced changes are not counted, because losing them in a
 * power cut would then look like a restore.
 */
export function keepRecordCurrent(home: Home, store: Store): void {
  const countFile = fileOf(home, store, "count");
  let written: RelayRecord | undefined;

  const update = logged("writing the record for a restore", () => {
    const record = recordOf(store);
    const isNew = !existsSync(countFile);
    if (isNew || !Bun.deepEquals(record, written)) writeRecord(home, store, record);
    written = record;
    const count = String(syncedChanges(store)).padStart(COUNT_DIGITS, "0");
    writeFileSync(countFile, count, { flag: isNew ? "w" : "r+", flush: isNew, mode: 0o600 });
  });

  update();
  store.onSyncedChange(() => {
    store.run("INSERT INTO meta VALUES ('synced_changes', '1') ON CONFLICT DO UPDATE SET value = value + 1");
    store.afterCommit(update);
  });
}
