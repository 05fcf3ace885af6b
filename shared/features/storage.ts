/** How long Beckon keeps what it writes to the disk. docs/storage.md states each. */
export const storageLimits = {
  backupDays: 30,
  /** Of each kind, however old. */
  newestBackups: 5,
  jobOutputDays: 30,
  jobsWithOutput: 1000,
  /** That are checked out. */
  worktrees: 100,
} as const;

export type StoragePart =
  "database" | "uploads" | "checkpoints" | "jobs" | "backups" | "agents" | "providers" | "other";

export interface Storage {
  /** The home folder. */
  path: string;
  bytes: Record<StoragePart, number>;
  /** On the disk that holds the database. */
  freeBytes: number;
}
