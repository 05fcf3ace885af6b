export interface Branch {
  /** Without its remote's name, if only a remote has it. */
  name: string;
  /** The working tree that has it, so that no other can. */
  checkedOutAt?: string;
}

/** What there is to know of a folder before asking for a worktree of it. */
export type RepositoryFacts =
  | { repository: false }
  | {
      repository: true;
      project: string;
      branch?: string;
      /** Latest commit first. */
      branches: Branch[];
      /** Why no worktree can be made, with the remedy. */
      obstacle?: string;
      /** The unarchived conversations in the same working tree. */
      usedBy: { id: string; title: string }[];
      setup?: string;
      suggestedSetup?: string;
    };

/** What a worktree holds that no branch does. */
export interface UnsavedWork {
  /** The first few of the files that are changed, new, deleted or ignored. */
  files: string[];
  fileCount: number;
  /** Commits that only its detached HEAD has, or had when it was switched away. */
  commitCount: number;
}

/** `kept` has no folder, only its unsaved work. `left` should have been put away, and `problem` says why it was not. */
export type WorktreeState = "preparing" | "failed" | "ready" | "closing" | "kept" | "left";

export interface Worktree {
  id: string;
  path: string;
  project: string;
  branch: string;
  state: WorktreeState;
  problem?: string;
  conversations: { id: string; title: string; archived: boolean }[];
  /** As of when it was put away, or left. */
  unsaved?: UnsavedWork;
  /** Send it with a removal, which is then refused if the worktree holds anything else by now. */
  version: string;
}
