// What the relay tells a worktree's job, and what the job reports. The job goes by what it finds on disk, never by the
// relay's idea of it, so any order is safe after a kill at any step, and after a restore of an older database.
import type { UnsavedWork } from "../../../../shared/features/worktrees.ts";
import type { WorktreeFacts } from "../worktree-table.ts";

export interface Order {
  /** `forget` is `close`, and then deletes an untouched branch if nothing was kept. `remove` destroys what was kept. */
  action: "open" | "close" | "forget" | "remove";
  home: string;
  worktree: WorktreeFacts;
  isNew: boolean;
  /** It is a fork's, and gets uncommitted files once it is checked out. */
  isSeeded: boolean;
  /** The project has a set-up command. */
  setsUp: boolean;
  isTrusted: boolean;
  trustedUntil: number | null;
  reportPath: string;
}

export interface Report {
  action: Order["action"];
  /** Why it could not be opened, or was left in place. */
  problem?: string;
  /** What the owner should hear, although it worked. */
  notices: string[];
  branch?: string;
  head?: string;
  isTrusted?: boolean;
  unsaved?: UnsavedWork;
}
