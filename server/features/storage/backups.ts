// Removes old backups, and the drafts that a killed process left. It goes by the names that Beckon gives them, so a copy
// that the owner has named, or put elsewhere, stays.

import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { storageLimits } from "../../../shared/features/storage.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { realPathOf } from "../../platform/files/confine.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { findProcess } from "../../platform/processes/process-table.ts";

const DAY_MS = 24 * 3600_000;

const BACKUP_KINDS = [
  /^beckon-\d{4}-[\dT-]+Z\.db$/,
  /^beckon-\d{4}-[\dT-]+Z$/,
  /^before-upgrade-from-format-\d+(-at-\d+)?\.db$/,
  /^replaced-\d{4}-[\dT-]+Z$/,
];
/** The number is that of the process that writes it. */
const BACKUP_DRAFT = /\.(\d+)\.(tmp|partial)(-journal)?$/;
const BUILD_DRAFT = /^build-[0-9a-f]+\.draft-/;

function entriesIn(folder: string, pattern: RegExp): { path: string; ageMs: number }[] {
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, ageMs: Date.now() - (statsAt(path)?.mtimeMs ?? Date.now()) }));
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

export function pruneBackups(home: Home): void {
  const { newestBackups, backupDays } = storageLimits;
  for (const kind of BACKUP_KINDS) {
    const older = entriesIn(home.backups, kind)
      .sort((a, b) => a.ageMs - b.ageMs)
      .slice(newestBackups);
    for (const { path } of older.filter(({ ageMs }) => ageMs > backupDays * DAY_MS)) {
      remove(path);
      log(`Removed ${path}: it was over ${backupDays} days old, and there are ${newestBackups} newer ones.`);
    }
  }
}

/** Only for the relay that holds the home's lock, as that rules out a restore. */
export function removeDrafts(home: Home): void {
  for (const { path, ageMs } of entriesIn(home.backups, BACKUP_DRAFT))
    if (ageMs > DAY_MS || !findProcess(Number(BACKUP_DRAFT.exec(path)?.[1]))) remove(path);
  for (const { path, ageMs } of entriesIn(home.cache, BUILD_DRAFT)) if (ageMs > DAY_MS) remove(path);
  const database = realPathOf(home.database) ?? home.database;
  for (const { path } of entriesIn(dirname(database), /\.restoring(\.|$)/))
    if (path.startsWith(`${database}.restoring`)) remove(path);
}
