const DAMAGED =
  "The database, beckon.db, is damaged. Run `beckon stop`, then restore a copy with `beckon restore FILE`, " +
  "or move beckon.db out of the home folder to start afresh. Uploads are kept either way.";

const FAULTS: [code: RegExp, explanation: string][] = [
  [/^SQLITE_(CORRUPT|NOTADB)/, DAMAGED],
  [
    /^(SQLITE_FULL|ENOSPC|EDQUOT)$/,
    "The relay's disk is full, so nothing was stored. Delete conversations or free some space, and try again.",
  ],
  [
    /^(SQLITE_IOERR|EFBIG$|EIO$)/,
    "The relay's disk refused a read or a write. Either the disk is full, or over a quota, or it is failing. " +
      "Free some space and try again; the system's log tells of a failing disk.",
  ],
  [
    /^SQLITE_(READONLY|CANTOPEN)/,
    "The database, beckon.db, cannot be written. Check that it and its folder are there and are yours, " +
      "and that their disk has room and is not read-only. Then restart the relay.",
  ],
  [/^SQLITE_(BUSY|LOCKED)/, "Another program holds the database, beckon.db. Close it and try again."],
  [/^SQLITE_NOMEM/, "The relay's machine is out of memory. Close something there and try again."],
];

/** Explains an error of the disk or the database, with a remedy. Undefined for any other error. */
export function explainStorageFault(error: unknown): string | undefined {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  return FAULTS.find(([pattern]) => pattern.test(code))?.[1];
}
