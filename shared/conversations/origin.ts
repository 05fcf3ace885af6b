/** Who wrote a prompt that the owner did not. */
export type Origin =
  /** `relay` names a peer; left out, the agent is on this relay. `hops` counts the relays that it has crossed. */
  | { kind: "agent"; conversationId: string; title: string; relay?: string; model?: string; hops: number }
  | { kind: "schedule"; scheduleId: string; title?: string; hops: number }
  /** News from the conversation's watches and asks. */
  | { kind: "event" };
