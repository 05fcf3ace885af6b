// Brings what an agent has on disk into a transcript.

import type { HistoryEntry } from "../../agents/providers/archive.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";

const MOST_ENTRIES = 2000;

/** Inside a transaction. */
export function showEntries(
  conversations: Conversations,
  conversationId: string,
  entries: HistoryEntry[],
): void {
  const omitted = entries.length - MOST_ENTRIES;
  if (omitted > 0) {
    conversations.notice(
      conversationId,
      "info",
      `${omitted} earlier entries are not shown. The agent still has them.`,
    );
  }
  for (const entry of entries.slice(-MOST_ENTRIES)) {
    const content = entry.kind === "user" ? { ...entry, status: "sent" as const } : entry;
    conversations.addItem(conversationId, content);
  }
}

export function fingerprintOf({ kind, text }: HistoryEntry): string {
  return Bun.hash(`${kind} ${text}`).toString(36);
}

/** What follows the part that is unchanged. A count would not do: an agent can compact or rewind its history. */
export function entriesSince(known: string[], entries: HistoryEntry[]): HistoryEntry[] {
  const firstNew = entries.findIndex((entry, index) => fingerprintOf(entry) !== known[index]);
  return firstNew < 0 ? [] : entries.slice(firstNew);
}
