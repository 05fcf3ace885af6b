import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Storage, StoragePart } from "../../../shared/features/storage.ts";
import type { Home } from "../../platform/config/home.ts";
import { realPathOf } from "../../platform/files/confine.ts";
import { diskUsage } from "../../platform/files/disk-usage.ts";

const FOLDERS = ["uploads", "checkpoints", "jobs", "backups", "agents", "providers"] as const;

/** The owner may have moved any part to another disk, and left a link. */
export async function measureHome(home: Home, signal: AbortSignal): Promise<Storage["bytes"]> {
  const measure = (paths: string[]): Promise<number> =>
    diskUsage(
      paths.map((path) => realPathOf(path) ?? path),
      signal,
    );
  const database = realPathOf(home.database) ?? home.database;
  const named = FOLDERS.map((part) => home[part]);
  const rest = readdirSync(home.root)
    .filter((name) => !name.startsWith(basename(home.database)))
    .map((name) => join(home.root, name))
    .filter((path) => !named.includes(path));

  const bytes = {
    database: await measure([database, `${database}-wal`]),
    other: await diskUsage(rest, signal),
  } as Record<StoragePart, number>;
  for (const part of FOLDERS) bytes[part] = await measure([home[part]]);
  return bytes;
}
