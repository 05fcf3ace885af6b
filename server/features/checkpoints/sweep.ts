// Removes old checkpoints, and whatever no checkpoint needs any more.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { paced } from "../../platform/pace.ts";
import { REPLACED_AT_KEY } from "../../platform/store/database.ts";
import type { Context } from "./context.ts";
import { filesOf, type Snapshot } from "./snapshot.ts";
import { type Change, isContent, type Version } from "./versions.ts";

const DAY_MS = 24 * 3600 * 1000;

/** False if other work came between, which may have stored a blob that no row names yet. */
export async function sweep(context: Context): Promise<boolean> {
  const { store, table, blobs, caches, quietSince } = context;
  const quiet = quietSince();
  if (quiet === undefined) return false;
  const oldest = Date.now() - checkpointLimits.keptDays * DAY_MS;
  table.removeEndedBefore(oldest);
  // The database that this one replaced may be put back, and would then need the blobs that only it knows.
  const replacedAt = Number(store.meta(REPLACED_AT_KEY) ?? 0);
  const isOfReplaced = (path: string): boolean =>
    replacedAt > oldest && (statsAt(path)?.mtimeMs ?? 0) < replacedAt;

  let { needed, overflowsAt } = await survey(context);
  if (overflowsAt !== undefined) {
    // What the last day changed can be undone whatever its size. So can an undo or a discard, which holds the only copy.
    table.removeTurnsEndedBefore(Math.min(overflowsAt + 1, Date.now() - DAY_MS));
    ({ needed } = await survey(context));
  }

  const present = [blobs.folder, caches].flatMap((folder) =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [],
  );
  for await (const path of paced(present.filter((each) => !needed.has(each)))) {
    if (quietSince() !== quiet) return false;
    if (!isOfReplaced(path)) rmSync(path, { recursive: true, force: true });
  }
  return true;
}

/** The files that checkpoints need. `overflowsAt` is the end of the newest checkpoint that does not fit the limit. */
async function survey({
  table,
  blobs,
  cacheOf,
}: Context): Promise<{ needed: Set<string>; overflowsAt?: number }> {
  const needed = new Set<string>();
  let bytes = 0;
  let overflowsAt: number | undefined;

  /** False if it is known already. */
  function need(name: string | null): boolean {
    const path = name && join(blobs.folder, name);
    if (!path || needed.has(path)) return false;
    needed.add(path);
    bytes += statsAt(path)?.size ?? 0;
    return true;
  }
  const needVersion = (version: Version): unknown => isContent(version) && need(version.blob);

  for (const { folder, snapshot, changes, ended_at } of table.all().reverse()) {
    needed.add(cacheOf(folder));
    const start = need(snapshot) && (await blobs.getJson<Snapshot>(snapshot));
    if (start) for (const [, version] of filesOf(start)) needVersion(version);
    const made = need(changes) && (await blobs.getJson<Change[]>(changes));
    if (made) for (const { before, after } of made) [before, after].forEach(needVersion);
    if (bytes > checkpointLimits.keptBytes) overflowsAt ??= ended_at ?? undefined;
  }
  return { needed, overflowsAt };
}
