/** What a prompt or a steer says to an agent. */
export interface Message {
  text: string;
  /** What the owner attached. */
  files?: { path: string; name: string; mimeType: string; size: number }[];
  /** The owner did not write it, and its text begins by saying so. */
  automated?: boolean;
}

/** Where a prompt came from that the owner did not send. */
export type Origin =
  /** `relay` names a peer; left out, the agent is on this relay. `hops` counts the relays that it has crossed. */
  | { kind: "agent"; conversationId: string; title: string; relay?: string; model?: string; hops: number }
  /** With `byOwner`, the owner wrote it beforehand. */
  | { kind: "schedule"; scheduleId: string; title?: string; hops: number; byOwner?: true }
  /** Events from the conversation's watches, and answers to its asks. */
  | { kind: "event" };

/** The name of the slash command that a message begins with. A path such as `/etc/hosts` is none. */
export function commandNameOf(text: string): string | undefined {
  return /^\s*\/([^\s/*]+)(\s|$)/.exec(text)?.[1];
}
