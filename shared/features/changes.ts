export interface ChangedFile {
  /** Relative to the conversation's folder. */
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  oldPath?: string;
  added: number;
  removed: number;
  /** Why its lines were not compared. */
  opaque?: "binary" | "huge" | "repository" | "folder";
  /** For a large untracked folder, which is one entry: how many files it holds. */
  files?: number;
}

/** `uncommitted` is measured from the last commit, and `branch` from where the branch left its base. */
export const changeScopes = ["uncommitted", "branch"] as const;
export type ChangeScope = (typeof changeScopes)[number];

/** What differs within a scope, staged or not. */
export type Changes =
  | { repository: false }
  | {
      repository: true;
      /** Missing when HEAD is detached. */
      branch?: string;
      /** Abbreviated. Missing before the first commit. */
      commit?: string;
      /** In the scope `branch`. Missing if it has none, and then only uncommitted work is listed. */
      base?: string;
      files: ChangedFile[];
      /** How many more files there are. */
      omitted: number;
    };

export interface HunkLine {
  kind: "added" | "removed" | "context";
  /** In the old file for a removed line, and otherwise in the new. */
  number: number;
  text: string;
  ending: "lf" | "crlf" | "none";
}

/** Which lines a hunk covers, as in its `@@` line. */
export interface HunkRange {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
}

export interface Hunk {
  range: HunkRange;
  /** The function or section that it lies in, if git can tell. */
  heading: string;
  lines: HunkLine[];
}

export interface FileDiff {
  file: ChangedFile;
  /** Changes when the file or the last commit does. */
  version: string;
  hunks: Hunk[];
  truncated: boolean;
}
