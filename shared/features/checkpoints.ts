const MEBIBYTE = 1024 * 1024;

/** `docs/undo.md` states each. */
export const checkpointLimits = {
  fileBytes: 20 * MEBIBYTE,
  /** Of the files that differ from the last commit. Past it, the largest are left out. */
  totalBytes: 500 * MEBIBYTE,
  seconds: 10,
  keptDays: 30,
  /** Of all checkpoints together. Past it, the oldest turns lose theirs early. */
  keptBytes: 5 * 1024 * MEBIBYTE,
  /** In each list of a preview. */
  listedFiles: 500,
} as const;

export interface UndoneFile {
  /** Relative to the conversation's folder. */
  path: string;
  action: "restore" | "remove" | "bring_back";
  /** Why it needs a yes: someone else has changed it since, or it changed while another conversation was at work, or between turns while a background task ran, or while git ignored it. A `copy` may be all that is left of an unrecorded file. */
  conflict?: "changed" | "shared" | "background" | "ignored" | "copy";
}

export interface UntouchedFile {
  path: string;
  /** `ignored` is by the rules before those turns. `moved` came from a place that was not recorded. `lost` has no stored copy. `blocked` has something in its way. */
  reason: "large" | "ignored" | "repository" | "moved" | "lost" | "blocked";
  /** What those turns did to it, if they did. */
  harm?: "gone" | "changed";
}

/** What going back to just before a message would do. */
export interface UndoPreview {
  /** Those that need a yes come first. */
  files: UndoneFile[];
  /** How many more there are that need no yes, and how many that do. */
  omitted: number;
  omittedDoubtful: number;
  leftAlone: UntouchedFile[];
  /** How many turns it goes back, and how many of those have no checkpoint. */
  turns: number;
  unrecordedTurns: number;
  /** Those of them that ran in the conversation from which this one was forked. */
  inheritedTurns: number;
  /** Whether turns in the conversation's folder get checkpoints. */
  inRepository: boolean;
  /** The subjects of the latest commits since then, which stay. */
  commits: string[];
  /** What else stays as it is, such as a merge in progress. */
  warnings: string[];
  /** The titles of other conversations that have worked in the folder since then. */
  others: string[];
  /** Send it with the undo, which is then refused if more has happened meanwhile. */
  seen: number;
}
