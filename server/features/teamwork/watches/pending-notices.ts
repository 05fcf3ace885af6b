import { NOTABLE_KEPT_MS } from "../../../platform/store/event-log.ts";
import type { Store } from "../../../platform/store/store.ts";

/** A message's lines are sorted by rank. The numbers are stored. */
export const ranks = { linkLost: 0, urgent: 1, normal: 2, linkRestored: 3 } as const;

/** One line of a future message to a watcher. Its row stays for a week after it is sent, to prevent repeats. */
export interface PendingNotice {
  watcher: string;
  key: string;
  watchId: string | null;
  rank: number;
  /** Before this time it is left out, even of a message that is sent for another notice. */
  heldUntil: number;
  /** At this time it causes a message to be sent. */
  dueAt: number;
  /** The ask whose answer this delivers. */
  cardId: string | null;
  line: string;
}

export type PendingNotices = ReturnType<typeof createPendingNotices>;

/** `onAdded` runs inside the transaction. */
export function createPendingNotices(store: Store, onAdded: (watcher: string) => void) {
  const deleteOld = (watcher: string): void =>
    void store.run(
      "DELETE FROM pending_notices WHERE watcher = ? AND told_at < ?",
      watcher,
      Date.now() - NOTABLE_KEPT_MS,
    );

  return {
    /** Does nothing if the watcher has had this key already. */
    add: ({ watcher, key, watchId, rank, heldUntil, dueAt, cardId, line }: PendingNotice): void =>
      store.commit(() => {
        const added = store.run(
          `INSERT OR IGNORE INTO pending_notices (watcher, key, watch_id, rank, held_until, due_at, card_id, line)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
          ...[watcher, key, watchId, rank, heldUntil, dueAt, cardId, line],
        );
        if (added > 0) onAdded(watcher);
      }),
    has: (watcher: string, key: string): boolean =>
      store.get("SELECT 1 FROM pending_notices WHERE watcher = ? AND key = ?", watcher, key) !== undefined,
    /** Suppresses a notice, because the watcher already has the information, for example from `wait`. */
    markKnown(watcher: string, key: string): void {
      store.commit(() => {
        deleteOld(watcher);
        store.run(
          `INSERT INTO pending_notices (watcher, key, rank, held_until, due_at, told_at, line) VALUES (?, ?, 0, 0, 0, ?, '')
           ON CONFLICT DO UPDATE SET told_at = coalesce(told_at, excluded.told_at)`,
          ...[watcher, key, Date.now()],
        );
      }, "lazy");
    },
    unsent: (watcher: string): PendingNotice[] =>
      store.all(
        `SELECT watcher, key, watch_id AS watchId, rank, held_until AS heldUntil, due_at AS dueAt, card_id AS cardId, line
         FROM pending_notices WHERE watcher = ? AND told_at IS NULL ORDER BY number`,
        watcher,
      ),
    markSent(watcher: string, keys: string[], promptId: string): void {
      deleteOld(watcher);
      const sql =
        "UPDATE pending_notices SET told_at = ?, prompt_id = ?, line = '' WHERE watcher = ? AND key = ?";
      for (const key of keys) store.run(sql, Date.now(), promptId, watcher, key);
    },
    /** The times at which a watcher was sent a message after `since`, the latest first. */
    wakeTimes: (watcher: string, since: number): number[] =>
      store
        .all<{ at: number }>(
          `SELECT max(told_at) AS at FROM pending_notices
         WHERE watcher = ? AND told_at >= ? AND prompt_id NOT NULL GROUP BY prompt_id ORDER BY at DESC`,
          ...[watcher, since],
        )
        .map(({ at }) => at),
    /** Answers that are in a message, and not yet known to have reached the agent. */
    unconfirmedAnswers: (watcher: string): { cardId: string; promptId: string }[] =>
      store.all(
        "SELECT card_id AS cardId, prompt_id AS promptId FROM pending_notices WHERE watcher = ? AND card_id NOT NULL AND prompt_id NOT NULL",
        watcher,
      ),
    clearAnswer: (watcher: string, cardId: string): void =>
      void store.run(
        "UPDATE pending_notices SET card_id = NULL WHERE watcher = ? AND card_id = ?",
        watcher,
        cardId,
      ),
    /** Whether a message included a notice whose key begins with `keyStart`. */
    wasInMessage: (promptId: string, watcher: string, keyStart: string): boolean =>
      store.get(
        "SELECT 1 FROM pending_notices WHERE watcher = ? AND prompt_id = ? AND instr(key, ?) = 1",
        watcher,
        promptId,
        keyStart,
      ) !== undefined,
    heldFor(watchId: string): { count: number; nextAt?: number } {
      const sql =
        "SELECT count(*) AS count, min(due_at) AS nextAt FROM pending_notices WHERE watch_id = ? AND told_at IS NULL";
      const { count, nextAt } = store.one<{ count: number; nextAt: number | null }>(sql, watchId);
      return { count, nextAt: nextAt ?? undefined };
    },
    /** The watchers with an unsent notice or an unconfirmed answer. */
    watchers: (): string[] =>
      store
        .all<{ watcher: string }>(
          "SELECT DISTINCT watcher FROM pending_notices WHERE told_at IS NULL OR card_id NOT NULL",
        )
        .map(({ watcher }) => watcher),
    dropUnsent: (watcher: string): void =>
      void store.run("DELETE FROM pending_notices WHERE watcher = ? AND told_at IS NULL", watcher),
  };
}
