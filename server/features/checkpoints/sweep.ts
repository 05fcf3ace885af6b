// Removes old checkpoints, and whatever no checkpoint needs any more.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { REPLACED_AT_KEY } from "../../platform/store/database.ts";
import type { Context } from "./context.ts";
import { filesOf, type Snapshot } from "./snapshot.ts";
import { type Change, isContent, type Version } from "./versions.ts";

const DAY_MS = 24 * 3600 * 1000;
/** It yields to other work after removing this many. */
const STEP_FILES = 200;

/** False if other work came between, which may have stored a blob that no row names yet. */
export async function sweep(context: Context): Promise<boolean> {
  const { store, table, blobs, caches, cacheOf, quietSince } = context;
  const quiet = quietSince();
  if (quiet === undefined) return false;
  const oldest = Date.now() - checkpointLimits.keptDays * DAY_MS;
  table.removeEndedBefore(oldest);
  // The database that this one replaced may be put back, and would then need the blobs that only it knows.
  const replacedAt = Number(store.meta(REPLACED_AT_KEY) ?? 0);
  const isOfReplaced = (path: string): boolean =>
    replacedAt > oldest && (statsAt(path)?.mtimeMs ?? 0) < replacedAt;

  const needed = new Set<string>();
  const need = (version: Version): unknown =>
    isContent(version) && needed.add(join(blobs.folder, version.blob));
  const isNew = (name: string | null): name is string =>
    name !== null && needed.size < needed.add(join(blobs.folder, name)).size;
  for (const { folder, snapshot, changes } of table.all()) {
    needed.add(cacheOf(folder));
    const start = isNew(snapshot) && (await blobs.getJson<Snapshot>(snapshot));
    if (start) for (const [, version] of filesOf(start)) need(version);
    const made = isNew(changes) && (await blobs.getJson<Change[]>(changes));
    if (made) for (const { before, after } of made) [before, after].forEach(need);
  }

  const present = [blobs.folder, caches].flatMap((folder) =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [],
  );
  for (const [index, path] of present.filter((each) => !needed.has(each)).entries()) {
    if (index % STEP_FILES === STEP_FILES - 1) await Bun.sleep(0);
    if (quietSince() !== quiet) return false;
    if (!isOfReplaced(path)) rmSync(path, { recursive: true, force: true });
  }
  return true;
}
