// Deleting from SQLite needs free space, so it would fail on a full disk. A filler file reserves that space.

import { appendFileSync, rmSync, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { realPathOf } from "../files/confine.ts";

const MIB = 2 ** 20;
const LEAST_BYTES = 4 * MIB;
const MOST_BYTES = 64 * MIB;

export type DiskReserve = ReturnType<typeof openDiskReserve>;

export function openDiskReserve(database: string) {
  const folder = (): string => dirname(realPathOf(database) ?? database);
  const file = (): string => join(folder(), "disk-reserve");
  const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

  function freeBytes(): number {
    const { bavail, bsize } = statfsSync(folder());
    return bavail * bsize;
  }

  return {
    freeBytes,
    /** Deletes the filler file if the disk is nearly full. */
    releaseIfFull(): void {
      if (freeBytes() < sizeOf(file())) rmSync(file(), { force: true });
    },
    /** Grows the filler file to its target size, but leaves the relay some free space to work in. */
    fill(): void {
      // A deletion may rewrite as many pages as the database has.
      const wanted = Math.min(Math.max(sizeOf(database), LEAST_BYTES), MOST_BYTES);
      const room = freeBytes() + sizeOf(file());
      const target = Math.min(wanted, Math.max(room / 2, room - LEAST_BYTES));
      // Random, since zeros take no room on a file system that compresses.
      const block = crypto.getRandomValues(new Uint8Array(MIB / 16));
      while (sizeOf(file()) + block.length <= target) appendFileSync(file(), block, { mode: 0o600 });
    },
  };
}
