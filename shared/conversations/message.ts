/** What a prompt or a steer says to an agent. */
export interface Message {
  text: string;
  /** What the owner attached. */
  files?: { path: string; name: string; mimeType: string; size: number }[];
  /** The owner did not write it, and its text begins by saying so. */
  automated?: boolean;
}
