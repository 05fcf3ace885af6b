import * as z from "zod";
import type { GrantOffer } from "../../../shared/approvals/approval.ts";
import type { Grant } from "../../../shared/cards/cards.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";
import { shownGrant } from "../cards/shown-card.ts";

export type Grants = ReturnType<typeof createGrants>;

export function createGrants(store: Store, events: EventLog) {
  const change = events.listWriter("grants");

  return {
    covers: (conversationId: string, key: string): boolean =>
      store.get("SELECT 1 FROM grants WHERE conversation_id = ? AND key = ?", conversationId, key) !==
      undefined,
    add(conversationId: string, { key, covers }: GrantOffer): void {
      const sql =
        "INSERT OR IGNORE INTO grants (id, conversation_id, key, covers, created_at) VALUES (?, ?, ?, ?, ?)";
      change(sql, crypto.randomUUID(), conversationId, key, covers, Date.now());
    },
    list: (conversationId?: string): Grant[] =>
      store
        .all<Omit<Grant, "createdAt"> & { createdAt: number }>(
          `SELECT grants.id, conversation_id AS conversationId, title AS conversationTitle, covers,
                  grants.created_at AS createdAt
           FROM grants JOIN conversations ON conversations.id = conversation_id
           WHERE ?1 IS NULL OR conversation_id = ?1 ORDER BY grants.created_at DESC`,
          conversationId,
        )
        .map((row) => ({ ...row, covers: shownGrant(row.covers), createdAt: iso(row.createdAt) })),
    revokeWhere(matches: (key: string) => boolean): void {
      for (const { key } of store.all<{ key: string }>("SELECT DISTINCT key FROM grants"))
        if (matches(key)) change("DELETE FROM grants WHERE key = ?", key);
    },
    revoke: (id: string): void => change("DELETE FROM grants WHERE id = ?", id),
  };
}

export function grantRoutes(grants: Grants) {
  return createRoutes("Cards")
    .get("/api/grants", ({ query }) => ({ grants: grants.list(query.conversationId) }), {
      access: "owner",
      query: z.object({ conversationId: z.string().optional() }),
      summary: "`{grants}`: what the owner has allowed for the rest of a conversation.",
    })
    .delete(
      "/api/grants/:id",
      ({ params }) => {
        grants.revoke(params.id);
        return { ok: true };
      },
      { access: "owner", summary: "Revokes a grant." },
    );
}
