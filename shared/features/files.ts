const MEBIBYTE = 1024 * 1024;

/** `docs/files.md` states each. */
export const fileLimits = {
  uploadBytes: 100 * MEBIBYTE,
  /** Of a file that is read, or of one file's diff. */
  shownBytes: MEBIBYTE,
  shownLines: 5000,
  /** A larger file is not compared. */
  comparedBytes: 8 * MEBIBYTE,
  changedFiles: 1000,
} as const;

/** A photo or file that the owner sent with a message. */
export interface Attachment {
  id: string;
  name: string;
  /** Begins with `image/`, `video/` or `audio/` only if the content is that. */
  mimeType: string;
  size: number;
  /** In the answer to an upload: it is a picture that the relay's machine cannot decode, so no model will see it. */
  unreadable?: true;
}

export type MediaKind = "image" | "video" | "audio";

export interface ChangedFile {
  /** Relative to the conversation's folder. */
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  oldPath?: string;
  added: number;
  removed: number;
  /** Why its lines were not compared. */
  opaque?: "binary" | "huge" | "repository";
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

export type FileView = { path: string; size: number } & (
  | { kind: "text"; lines: string[]; truncated: boolean }
  | { kind: MediaKind | "binary" }
);

/** The routes that carry bytes are in `fileUrls`. */

export const fileUrls = {
  /** A file inside the conversation's folder. */
  content: (conversationId: string, path: string): string =>
    `/api/conversations/${conversationId}/file/content?${new URLSearchParams({ path })}`,
  /** A picture, video or sound that a reply names. */
  media: (conversationId: string, itemId: string, path: string): string =>
    `/api/conversations/${conversationId}/media?${new URLSearchParams({ itemId, path })}`,
  /** `PUT` the bytes here with `?name=`, for an `Attachment`. `GET` gives them back. */
  upload: (conversationId: string, uploadId: string): string =>
    `/api/conversations/${conversationId}/uploads/${uploadId}`,
};
