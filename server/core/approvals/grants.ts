import type { Grant } from "../../../shared/cards/cards.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";
import { shownGrant } from "../cards/shown-card.ts";

export interface Grants {
  covers(conversationId: string, key: string): boolean;
  add(conversationId: string, grant: { key: string; covers: string }): void;
  list(conversationId?: string): Grant[];
  revoke(id: string): void;
}

export function createGrants(store: Store, events: EventLog): Grants {
  function change(sql: string, ...values: (string | number)[]): void {
    store.commit(() => {
      if (store.run(sql, ...values) > 0) events.announce({ type: "changed", topic: "grants" });
    });
  }

  return {
    covers: (conversationId, key) =>
      store.get("SELECT 1 FROM grants WHERE conversation_id = ? AND key = ?", conversationId, key) !==
      undefined,
    add(conversationId, { key, covers }) {
      const sql =
        "INSERT OR IGNORE INTO grants (id, conversation_id, key, covers, created_at) VALUES (?, ?, ?, ?, ?)";
      change(sql, crypto.randomUUID(), conversationId, key, covers, Date.now());
    },
    list: (conversationId) =>
      store
        .all<Omit<Grant, "createdAt"> & { createdAt: number }>(
          `SELECT grants.id, conversation_id AS conversationId, title AS conversationTitle, covers,
                  grants.created_at AS createdAt
           FROM grants JOIN conversations ON conversations.id = conversation_id
           WHERE ?1 IS NULL OR conversation_id = ?1 ORDER BY grants.created_at DESC`,
          conversationId,
        )
        .map((row) => ({ ...row, covers: shownGrant(row.covers), createdAt: iso(row.createdAt) })),
    revoke: (id) => change("DELETE FROM grants WHERE id = ?", id),
  };
}
