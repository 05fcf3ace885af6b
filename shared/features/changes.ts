/** `docs/review.md` states each. */
export const reviewLimits = {
  /** An untracked folder with more files than this is one entry. */
  folderFiles: 100,
  commits: 100,
  /** Of the latest commits, which are listed where there is no base. */
  latestCommits: 10,
} as const;

export interface ChangedFile {
  /** Relative to the conversation's folder. */
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  oldPath?: string;
  added: number;
  removed: number;
  /** Why its lines were not compared. `unrecorded`: a turn's checkpoint lacks one side of it. */
  opaque?: "binary" | "huge" | "repository" | "folder" | "unrecorded";
  /** For a large untracked folder, which is one entry: how many files it holds. */
  files?: number;
  /** Stands for the content before and after, so it is the same for as long as the diff is. Missing if that was not read. */
  digest?: string;
  /** Changes whenever the file is written to or the comparison begins at another commit, even if the diff stays. */
  version?: string;
}

/** `uncommitted` is measured from the last commit, and `branch` from where the branch left its base. */
export const changeScopes = ["turn", "uncommitted", "branch"] as const;
export type ChangeScope = (typeof changeScopes)[number];

/** What to compare. */
export interface ChangesQuery {
  scope?: ChangeScope;
  /** In the scope `turn`. The default is the latest. */
  turnId?: string;
  /** One commit against its first parent, in place of a scope. */
  commit?: string;
}

export interface Commit {
  id: string;
  subject: string;
  author: string;
  createdAt: string;
}

export interface ReviewedTurn {
  id: string;
  /** The start of the message that began it, if one did. */
  prompt?: string;
  running: boolean;
  /** False if it has no whole checkpoint, and so may have changed more than is listed. */
  recorded: boolean;
  /** How many files it changed elsewhere in a repository. */
  outside: number;
  /** The ids of the turns before and after it. */
  earlier?: string;
  later?: string;
}

/** What differs within a scope, staged or not. */
export type Changes = { repository: false } | RepositoryChanges;

export interface RepositoryChanges {
  repository: true;
  /** Missing when HEAD is detached. */
  branch?: string;
  /** HEAD, abbreviated. Missing before the first commit. */
  commit?: string;
  files: ChangedFile[];
  /** How many more files there are. */
  omitted: number;
  /** These three are in the scope `branch`, if it has a base. If not, only uncommitted work is listed. */
  base?: string;
  ahead?: number;
  behind?: number;
  /** In the scope `branch`, newest first: its own commits, or with no base the latest. */
  commits?: Commit[];
  /** In the scope `turn`, once there has been one. */
  turn?: ReviewedTurn;
  /** In the scope `uncommitted`: the scope that shows the conversation's work, if this one does not. */
  workIn?: ChangeScope;
}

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
  /** Context that was asked for comes as hunks of its own, in which nothing changes. */
  hunks: Hunk[];
  /** How many lines the old file has, if there may be context to ask for. */
  oldLineCount?: number;
  truncated: boolean;
}

/** The first line of the old file that a hunk covers, and the first after it. */
export function oldSpan({ oldStart, oldLines }: HunkRange): [start: number, end: number] {
  // A range of no lines is numbered by the line before it.
  const start = oldLines === 0 ? oldStart + 1 : oldStart;
  return [start, start + oldLines];
}
