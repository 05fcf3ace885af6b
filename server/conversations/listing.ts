import * as z from "zod";
import { limits } from "../../shared/limits.ts";
import type { ConversationPage } from "../../shared/listing.ts";
import { pageSize } from "../http/input.ts";
import { type Route, route } from "../http/route.ts";
import { COLUMNS, type ConversationRow } from "./conversation-table.ts";
import type { Parts } from "./parts.ts";
import { summarize } from "./summary.ts";

/** Latest activity first. */
export function listConversations(
  parts: Parts,
  archived: boolean,
  limit: number,
  cursor = `${Number.MAX_SAFE_INTEGER}.`,
): ConversationPage {
  const [activityAt, id] = cursor.split(".");
  const rows = parts.store.all<ConversationRow>(
    `SELECT ${COLUMNS} FROM conversations WHERE archived = ? AND (activity_at, id) < (?, ?)
     ORDER BY activity_at DESC, id DESC LIMIT ?`,
    ...[archived, Number(activityAt), id, limit + 1],
  );
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    conversations: rows.slice(0, limit).map((row) => summarize(parts, row)),
    nextCursor: last && `${last.activity_at}.${last.id}`,
  };
}

export function firstPage(parts: Parts): ConversationPage {
  return listConversations(parts, false, 50);
}

export function listingRoutes(parts: Parts): Route[] {
  return [
    route("GET /api/conversations", {
      access: "owner",
      query: z.object({
        limit: pageSize(50, limits.conversationsPerPage),
        cursor: z
          .string()
          .regex(/^\d+\.[\w-]+$/, "expected a nextCursor from an earlier page")
          .optional(),
        archived: z.stringbool().default(false),
      }),
      handle: ({ query }) => listConversations(parts, query.archived, query.limit, query.cursor),
    }),
  ];
}
