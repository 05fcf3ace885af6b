import type { Store } from "../../platform/store/store.ts";

export type Unlock = "owner" | "peer";

/** What each conversation has been allowed, and has used up. */
export interface Ledger {
  /** By whom a peer was unlocked in a conversation. */
  unlock(conversationId: string, peerId: string): Unlock | undefined;
  setUnlocked(conversationId: string, peerId: string, by: Unlock): void;
  /** Prompts to other conversations since the owner last wrote in this one. */
  loopCount(conversationId: string): number;
  countPrompt(conversationId: string): void;
  resetLoop(conversationId: string): void;
  /** The last minute's, oldest first. A restart forgets them. */
  recentCalls(conversationId: string): RecentCall[];
  noteCall(conversationId: string, isWrite: boolean): void;
}

export interface RecentCall {
  at: number;
  isWrite: boolean;
}

export const RATE_WINDOW_MS = 60_000;

/** `onLoopReset` runs inside the transaction. */
export function createLedger(store: Store, onLoopReset: () => void): Ledger {
  let calls: (RecentCall & { conversationId: string })[] = [];

  return {
    unlock(conversationId, peerId) {
      const sql = "SELECT by_owner FROM unlocks WHERE conversation_id = ? AND peer_id = ?";
      const row = store.get<{ by_owner: number }>(sql, conversationId, peerId);
      return row && (row.by_owner ? "owner" : "peer");
    },
    setUnlocked(conversationId, peerId, by) {
      store.run(
        "INSERT INTO unlocks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET by_owner = by_owner OR excluded.by_owner",
        ...[conversationId, peerId, by === "owner"],
      );
    },
    loopCount: (conversationId) =>
      store.get<{ count: number }>("SELECT count FROM loop_counts WHERE conversation_id = ?", conversationId)
        ?.count ?? 0,
    countPrompt(conversationId) {
      store.run(
        "INSERT INTO loop_counts VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
        conversationId,
      );
    },
    resetLoop(conversationId) {
      if (store.run("DELETE FROM loop_counts WHERE conversation_id = ?", conversationId) > 0) onLoopReset();
    },
    recentCalls(conversationId) {
      calls = calls.filter(({ at }) => at > Date.now() - RATE_WINDOW_MS && at <= Date.now());
      return calls.filter((call) => call.conversationId === conversationId);
    },
    noteCall: (conversationId, isWrite) => void calls.push({ conversationId, isWrite, at: Date.now() }),
  };
}
