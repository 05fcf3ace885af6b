/** Who wrote a prompt that the owner did not. */
export type Origin =
  /** `relay` names a peer; left out, the agent is on this relay. `hops` counts the relays that it has crossed. */
  | { kind: "agent"; conversationId: string; title: string; relay?: string; model?: string; hops: number }
  | { kind: "schedule"; scheduleId: string; title?: string; hops: number }
  /** News from the conversation's watches and asks. */
  | { kind: "event" };

/** One line with no invisible characters, so that it cannot pose as the start of another. */
export function flatten(text: string, most: number): string {
  const line = text
    .slice(0, most * 4)
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    .trim();
  return line.length > most ? `${line.slice(0, most - 1).toWellFormed()}…` : line;
}
