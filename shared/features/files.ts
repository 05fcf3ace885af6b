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
  folderEntries: 2000,
  foundNames: 100,
  foundFiles: 50,
  foundLinesInFile: 20,
  /** How many names one request may ask about, and how long each may be. */
  mentions: 500,
  mentionCharacters: 500,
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

export interface FolderContents {
  /** Folders first. */
  entries: { name: string; isFolder: boolean }[];
  omitted: number;
}

export interface ContentMatches {
  files: {
    path: string;
    /** A long line is cut down to the match and its surroundings. */
    lines: { number: number; before: string; match: string; after: string }[];
    /** How many more of its lines match. */
    omitted: number;
  }[];
  /** More files match. */
  truncated: boolean;
}

/** Consecutive lines of a file. */
export interface FilePart {
  /** The number of the first. */
  from: number;
  lines: string[];
  /** More follows. */
  truncated: boolean;
  /** It is a single line, of which the end is missing. */
  isCut?: true;
}

export type FileView = { path: string; size: number } & (
  | ({ kind: "text" } & FilePart)
  | { kind: MediaKind | "binary" }
);

/** The routes that carry bytes. */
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
