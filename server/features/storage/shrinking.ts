// SQLite reuses the pages of what was deleted, but gives them back to the disk only when told to.

import type { DiskReserve } from "../../platform/store/disk-reserve.ts";
import type { Store } from "../../platform/store/store.ts";

/** So much is soon used again. */
const SPARE_BYTES = 4 * 2 ** 20;
const STEP_PAGES = 256;
const INCREMENTAL = 2;

/** Gives back a few of the database's unused pages. True if there are more. */
export function shrinkStep(store: Store, reserve: DiskReserve): boolean {
  const { unused, mode } = store.one<{ unused: number; mode: number }>(
    `SELECT freelist_count * page_size AS unused, auto_vacuum AS mode
     FROM pragma_freelist_count, pragma_page_size, pragma_auto_vacuum`,
  );
  if (unused > SPARE_BYTES && mode === INCREMENTAL) {
    store.commit(() => store.all(`PRAGMA incremental_vacuum(${STEP_PAGES})`), "lazy");
    return true;
  }
  // A file that an earlier version made can shrink in steps only after it has been written anew once, which blocks the relay.
  const used = store.usedBytes();
  if (unused > SPARE_BYTES + used / 4 && reserve.freeBytes() > 2 * used) store.vacuum();
  // The file itself is cut only when the write-ahead log is copied into it.
  else store.get("PRAGMA wal_checkpoint(PASSIVE)");
  return false;
}
