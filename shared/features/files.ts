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

export type FileView = { path: string; size: number } & (
  | { kind: "text"; lines: string[]; truncated: boolean }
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
