import type { Store } from "../../platform/store/store.ts";

export type UnlockedBy = "owner" | "peer";

/** What the gates remember about each conversation: unlocked peers, the loop guard's count and recent calls. */
export type GateState = ReturnType<typeof createGateState>;

export interface RecentCall {
  at: number;
  isWrite: boolean;
}

export const RATE_WINDOW_MS = 60_000;

/** `onLoopReset` runs inside the transaction. */
export function createGateState(store: Store, onLoopReset: () => void) {
  let calls: (RecentCall & { conversationId: string })[] = [];

  return {
    /** Who unlocked a peer in a conversation. Undefined while it is locked. */
    unlockedBy(conversationId: string, peerId: string): UnlockedBy | undefined {
      const sql = "SELECT by_owner FROM unlocks WHERE conversation_id = ? AND peer_id = ?";
      const row = store.get<{ by_owner: number }>(sql, conversationId, peerId);
      return row && (row.by_owner ? "owner" : "peer");
    },
    setUnlocked(conversationId: string, peerId: string, by: UnlockedBy): void {
      store.run(
        "INSERT INTO unlocks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET by_owner = by_owner OR excluded.by_owner",
        ...[conversationId, peerId, by === "owner"],
      );
    },
    /** How many prompts it has sent to other conversations since the owner last wrote in it. */
    loopCount: (conversationId: string): number =>
      store.get<{ count: number }>("SELECT count FROM loop_counts WHERE conversation_id = ?", conversationId)
        ?.count ?? 0,
    countPrompt(conversationId: string): void {
      store.run(
        "INSERT INTO loop_counts VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
        conversationId,
      );
    },
    resetLoop(conversationId: string): void {
      if (store.run("DELETE FROM loop_counts WHERE conversation_id = ?", conversationId) > 0) onLoopReset();
    },
    /** The calls of the last minute, oldest first. They are kept in memory, so a restart resets the rate limit. */
    recentCalls(conversationId: string): RecentCall[] {
      calls = calls.filter(({ at }) => at > Date.now() - RATE_WINDOW_MS && at <= Date.now());
      return calls.filter((call) => call.conversationId === conversationId);
    },
    recordCall: (conversationId: string, isWrite: boolean): void =>
      void calls.push({ conversationId, isWrite, at: Date.now() }),
  };
}
