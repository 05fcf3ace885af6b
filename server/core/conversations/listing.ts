import * as z from "zod";
import type { Conversation, ConversationState } from "../../../shared/conversations/conversations.ts";
import {
  type ConversationFilter,
  type ConversationPage,
  cursorAfter,
  fitsFilter,
} from "../../../shared/conversations/listing.ts";
import { RESULT_KEPT_MS, sectionOf } from "../../../shared/conversations/sections.ts";
import { limits } from "../../../shared/http/limits.ts";
import { pageSize } from "../../platform/http/input.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { Context } from "./context.ts";
import { COLUMNS, type ConversationRow } from "./conversation-table.ts";
import { summarize } from "./summary.ts";

const NO_LIMIT = -1;

const IS_BUSY = `EXISTS (SELECT 1 FROM turns WHERE conversation_id = conversations.id AND outcome IS NULL)
  OR EXISTS (SELECT 1 FROM prompts WHERE conversation_id = conversations.id AND state = 'queued')
  OR terminal NOT NULL`;

/** The state is not a column. These conditions narrow the rows, and `summarize` then gives each its true state. */
const MAY_BE: Record<ConversationState, string> = {
  idle: "NOT failed OR terminal NOT NULL",
  failed: "failed OR terminal NOT NULL",
  working: IS_BUSY,
  waiting:
    "EXISTS (SELECT 1 FROM cards WHERE conversation_id = conversations.id AND status = 'open') OR terminal NOT NULL",
};

/** Latest activity first. */
function listConversations(
  context: Context,
  filter: ConversationFilter,
  limit: number,
  cursor = `${Number.MAX_SAFE_INTEGER}.`,
): ConversationPage {
  const [activityAt, id] = cursor.split(".");
  const { archived = false, cwd, group, unread, state } = filter;
  const rows = context.store.all<ConversationRow>(
    `SELECT ${COLUMNS} FROM conversations WHERE archived = ?1 AND (activity_at, id) < (?2, ?3)
       AND (?4 IS NULL OR ?4 IN (cwd, source_cwd)) AND (?5 IS NULL OR group_name = ?5) AND (?6 IS NULL OR unread = ?6)
       AND (${state ? MAY_BE[state] : "TRUE"})
     ORDER BY activity_at DESC, id DESC LIMIT ?7`,
    ...[archived, Number(activityAt), id, cwd, group, unread, state ? NO_LIMIT : limit + 1],
  );

  const conversations: Conversation[] = [];
  for (const row of rows) {
    const conversation = summarize(context, row);
    if (!fitsFilter(conversation, filter)) continue;
    const last = conversations[limit - 1];
    if (last) return { conversations, nextCursor: cursorAfter(last) };
    conversations.push(conversation);
  }
  return { conversations };
}

/** The latest, and however far back they lie, all that Home shows above Earlier. */
export function listForHome(context: Context, limit: number): ConversationPage {
  const { conversations, nextCursor } = listConversations(context, {}, limit);
  if (!nextCursor) return { conversations };
  const now = context.now();
  const [activityAt, id] = nextCursor.split(".");
  const rows = context.store.all<ConversationRow>(
    `SELECT ${COLUMNS} FROM conversations WHERE NOT archived AND (activity_at, id) < (?, ?) AND id IN (
       SELECT conversation_id FROM turns WHERE phase != 'ended'
       UNION SELECT conversation_id FROM prompts WHERE state = 'queued'
       UNION SELECT conversation_id FROM cards WHERE status = 'open'
       UNION SELECT id FROM conversations WHERE queue_hold NOT NULL OR terminal NOT NULL
       UNION SELECT id FROM conversations WHERE archived = 0 AND activity_at > ? AND NOT reviewed AND (
         failed OR unread OR changes NOT NULL OR 'interrupted' = (
           SELECT outcome FROM turns WHERE conversation_id = conversations.id ORDER BY started_at DESC LIMIT 1)))
     ORDER BY activity_at DESC, id DESC`,
    ...[Number(activityAt), id, now - RESULT_KEPT_MS],
  );
  const older = rows
    .map((row) => summarize(context, row))
    .filter((each) => sectionOf(each, now) !== "earlier");
  return { conversations: [...conversations, ...older], nextCursor };
}

export function listingRoutes(context: Context) {
  function valuesOf(column: "coalesce(source_cwd, cwd)" | "group_name"): string[] {
    const sql = `SELECT ${column} AS value FROM conversations WHERE NOT archived AND value NOT NULL
                 GROUP BY value ORDER BY max(activity_at) DESC`;
    return context.store.all<{ value: string }>(sql).map(({ value }) => value);
  }

  return createRoutes("Conversations")
    .get(
      "/api/conversations",
      ({ query: { limit = 50, cursor, ...filter } }) => listConversations(context, filter, limit, cursor),
      {
        access: "owner",
        query: z.object({
          limit: pageSize(limits.conversationsPerPage),
          cursor: z
            .string()
            .regex(/^\d+\.[\w-]+$/, "expected a nextCursor from an earlier page")
            .optional(),
          archived: z.stringbool().optional(),
          state: z.enum(["idle", "working", "waiting", "failed"]).optional(),
          cwd: z.string().optional(),
          group: z.string().optional(),
          unread: z.stringbool().optional(),
        }),
        summary: "`{conversations, nextCursor?}`, latest activity first. 50 unless `limit` says.",
      },
    )
    .get(
      "/api/filters",
      () => ({ folders: valuesOf("coalesce(source_cwd, cwd)"), groups: valuesOf("group_name") }),
      {
        access: "owner",
        summary: "`{folders, groups}`: what there is to filter by, latest activity first.",
      },
    );
}
