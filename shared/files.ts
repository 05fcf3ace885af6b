/** A photo or file that the owner sent with a message. */
export interface Attachment {
  id: string;
  name: string;
  mimeType: string;
  size: number;
}

export type FilesApi = object;
