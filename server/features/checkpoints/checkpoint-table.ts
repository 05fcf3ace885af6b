import type { Store } from "../../platform/store/store.ts";

/** One step in the history of a conversation's files. */
export interface Checkpoint {
  number: number;
  conversation_id: string;
  /**
   * A `turn` has one for its message and one for each steer. `background` is the time between turns in which a task of the
   * agent's runs on. A `fork` holds the files that its worktree begins with. `deleted` marks where its worktree was deleted by hand.
   */
  kind: "turn" | "background" | "undo" | "discard" | "fork" | "deleted";
  /** The transcript item with which it begins, or else the conversation's id. */
  item_id: string;
  turn_id: string | null;
  /** The top of the working tree. */
  folder: string;
  /** An `open` turn or background task is still running. Any other kind is open until its files are written or offered. */
  state: "open" | "done" | "failed";
  /** The blob of a `Snapshot`, from its start. */
  snapshot: string | null;
  /** The blob of its `Change`s. Those of an open undo or discard are still to be made. */
  changes: string | null;
  /** The item that the transcript goes back to, once the files have. */
  rewinds_to: string | null;
  /** What the transcript says of it, once it is done. */
  summary: string | null;
  /** A folder that it empties is removed if it was made after this time. Without one, any is. */
  prunes_after: number | null;
  /** How many turns and background tasks of other conversations ran in its folder while it was open. */
  overlaps: number;
  started_at: number;
  ended_at: number | null;
}

type NewCheckpoint = Pick<Checkpoint, "conversation_id" | "kind" | "item_id" | "folder" | "started_at"> &
  Partial<Pick<Checkpoint, "turn_id" | "snapshot" | "changes" | "rewinds_to" | "summary" | "prunes_after">>;

export function createCheckpointTable(store: Store) {
  const where = (condition: string, ...values: (string | number | null)[]): Checkpoint[] =>
    store.all(`SELECT * FROM checkpoints WHERE ${condition} ORDER BY number`, ...values);

  /** The turns and background tasks of other conversations in its folder that had not ended when it began. */
  function othersSince({ folder, conversation_id, started_at }: Checkpoint): Checkpoint[] {
    const condition =
      "folder = ? AND conversation_id != ? AND kind IN ('turn', 'background') AND (ended_at IS NULL OR ended_at > ?)";
    return where(condition, folder, conversation_id, started_at);
  }

  return {
    open: (row: NewCheckpoint): Checkpoint =>
      store.commit(() =>
        store.one(
          `INSERT INTO checkpoints (conversation_id, kind, item_id, folder, started_at, turn_id, snapshot, changes, rewinds_to, summary, prunes_after, state)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'open') RETURNING *`,
          ...[row.conversation_id, row.kind, row.item_id, row.folder, row.started_at],
          ...[row.turn_id, row.snapshot, row.changes, row.rewinds_to, row.summary, row.prunes_after],
        ),
      ),
    /** One that has failed may hold some of its changes. False if its conversation has been deleted meanwhile. */
    close(row: Checkpoint, state: "done" | "failed", changes: string | null): boolean {
      const sql =
        "UPDATE checkpoints SET state = ?, changes = ?, ended_at = ?, overlaps = ? WHERE number = ?";
      return store.run(sql, state, changes, Date.now(), othersSince(row).length, row.number) > 0;
    },
    /** Oldest first, as are all these lists. */
    of: (conversationId: string): Checkpoint[] => where("conversation_id = ?", conversationId),
    /** In whichever conversation. */
    ofMessage: (messageId: string): Checkpoint | undefined =>
      where("kind = 'turn' AND item_id = ?", messageId)[0],
    hasFailed: (conversationId: string, itemId: string): boolean =>
      where("conversation_id = ? AND item_id = ? AND state = 'failed'", conversationId, itemId).length > 0,
    stillOpen: (conversationId: string): Checkpoint[] =>
      where("conversation_id = ? AND state = 'open'", conversationId),
    unseededFork: (conversationId: string): Checkpoint | undefined =>
      where("conversation_id = ? AND state = 'open' AND kind = 'fork'", conversationId)[0],
    unfinishedUndos: (conversationId: string | null = null): Checkpoint[] =>
      where(
        "state = 'open' AND kind IN ('undo', 'discard') AND conversation_id = coalesce(?, conversation_id)",
        conversationId,
      ),
    lastSnapshot: (conversationId: string): string | null =>
      store.get<Pick<Checkpoint, "snapshot">>(
        "SELECT snapshot FROM checkpoints WHERE conversation_id = ? AND snapshot NOT NULL ORDER BY number DESC LIMIT 1",
        conversationId,
      )?.snapshot ?? null,
    /** In whichever conversation: the last before this one that recorded its folder, and all between them. */
    leadingTo({ folder, number }: Checkpoint): Checkpoint[] {
      const earlier = "folder = ?1 AND kind != 'fork' AND number < ?2";
      const last = `SELECT max(number) FROM checkpoints WHERE ${earlier} AND snapshot NOT NULL`;
      return where(`${earlier} AND number >= (${last})`, folder, number);
    },
    othersSince,
    all: (): Checkpoint[] => where("TRUE"),
    removeEndedBefore: (time: number): void =>
      void store.run("DELETE FROM checkpoints WHERE ended_at < ?", time),
    removeTurnsEndedBefore: (time: number): void =>
      void store.run("DELETE FROM checkpoints WHERE kind IN ('turn', 'background') AND ended_at < ?", time),
  };
}
