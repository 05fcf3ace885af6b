// Deleting from SQLite is itself a write, so a full disk could never be emptied. A file holds room for that.

import { randomBytes } from "node:crypto";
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
    /** Gives the room back if the disk has next to none. */
    releaseIfFull(): void {
      if (freeBytes() < sizeOf(file())) rmSync(file(), { force: true });
    },
    /** Takes it again, but leaves the relay some to work in. */
    fill(): void {
      // A deletion may rewrite as many pages as the database has.
      const wanted = Math.min(Math.max(sizeOf(database), LEAST_BYTES), MOST_BYTES);
      const room = freeBytes() + sizeOf(file());
      const target = Math.min(wanted, Math.max(room / 2, room - LEAST_BYTES));
      // Random, since zeros take no room on a file system that compresses.
      const block = randomBytes(MIB / 16);
      while (sizeOf(file()) + block.length <= target) appendFileSync(file(), block, { mode: 0o600 });
    },
  };
}
