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

const IN_TERMINAL = "SELECT id FROM conversations WHERE terminal NOT NULL";
const WITH_CARDS = "SELECT conversation_id FROM cards WHERE settled_at IS NULL";
const BUSY = `SELECT conversation_id FROM turns WHERE phase != 'ended'
  UNION ALL SELECT conversation_id FROM prompts WHERE state = 'queued'`;
const FOLDER = "coalesce(source_cwd, cwd)";
const LATEST_FIRST = "ORDER BY activity_at DESC, id DESC";

/** The state is not a column. These sources narrow the rows, and `summarize` then gives each its true state. */
const MAY_BE: Record<ConversationState, string> = {
  idle: "conversations WHERE (NOT failed OR terminal NOT NULL)",
  failed: "conversations INDEXED BY failed_conversations WHERE (failed OR terminal NOT NULL)",
  working: among(`${BUSY} UNION ALL ${IN_TERMINAL}`),
  waiting: among(`${WITH_CARDS} UNION ALL ${IN_TERMINAL}`),
};

/** SQLite would rather walk every conversation in order than sort these few. */
function among(ids: string): string {
  return `(WITH few (wanted) AS (${ids}) SELECT DISTINCT wanted FROM few) CROSS JOIN conversations WHERE id = wanted`;
}

/** Only the conditions that apply are written, so that SQLite can use their indexes. */
function mayFit(
  { store }: Context,
  filter: ConversationFilter,
  limit: number,
  cursor: string,
): ConversationRow[] {
  const [activityAt, id] = cursor.split(".");
  const { archived = false, cwd, group, unread, state } = filter;
  const select = [
    `SELECT ${COLUMNS} FROM ${state ? MAY_BE[state] : "conversations WHERE TRUE"}`,
    "archived = ?1 AND (activity_at, id) < (?2, ?3)",
    ...(group === undefined ? [] : ["group_name = ?5"]),
    ...(unread === undefined ? [] : ["unread = ?6"]),
  ].join(" AND ");
  const inFolder = `${select} AND ${FOLDER} = ?4 UNION ALL ${select} AND cwd = ?4 AND source_cwd != ?4`;
  return store.all(
    `${cwd === undefined ? select : inFolder} ${LATEST_FIRST} LIMIT ?7`,
    ...[archived, Number(activityAt), id, cwd, group, unread, limit],
  );
}

/** Latest activity first. */
function listConversations(
  context: Context,
  filter: ConversationFilter,
  limit: number,
  cursor = `${Number.MAX_SAFE_INTEGER}.`,
): ConversationPage {
  const conversations: Conversation[] = [];
  for (let from = cursor; ; ) {
    const rows = mayFit(context, filter, limit + 1, from);
    for (const row of rows) {
      const conversation = summarize(context, row);
      from = cursorAfter(conversation);
      if (!fitsFilter(conversation, filter)) continue;
      const last = conversations[limit - 1];
      if (last) return { conversations, nextCursor: cursorAfter(last) };
      conversations.push(conversation);
    }
    if (rows.length <= limit) return { conversations };
  }
}

/** The latest, and however far back they lie, all that Home shows above Earlier. */
export function listForHome(context: Context, limit: number): ConversationPage {
  const { conversations, nextCursor } = listConversations(context, {}, limit);
  if (!nextCursor) return { conversations };
  const now = context.now();
  const [activityAt, id] = nextCursor.split(".");
  const mayStandOut = `${BUSY} UNION ALL ${WITH_CARDS} UNION ALL ${IN_TERMINAL}
    UNION ALL SELECT id FROM conversations WHERE queue_hold NOT NULL
    UNION ALL SELECT id FROM conversations WHERE archived = 0 AND activity_at > ? AND NOT reviewed AND (
      failed OR unread OR changes NOT NULL OR 'interrupted' = (
        SELECT outcome FROM turns WHERE conversation_id = conversations.id ORDER BY started_at DESC LIMIT 1))`;
  const rows = context.store.all<ConversationRow>(
    `SELECT ${COLUMNS} FROM ${among(mayStandOut)} AND NOT archived AND (activity_at, id) < (?, ?) ${LATEST_FIRST}`,
    ...[now - RESULT_KEPT_MS, Number(activityAt), id],
  );
  const older = rows
    .map((row) => summarize(context, row))
    .filter((each) => sectionOf(each, now) !== "earlier");
  return { conversations: [...conversations, ...older], nextCursor };
}

export function listingRoutes(context: Context) {
  /** It steps through the column's index from one value to the next, so it reads no more rows than there are values. */
  function valuesOf(column: typeof FOLDER | "group_name"): string[] {
    const from = `FROM conversations WHERE archived = 0 AND ${column}`;
    const sql = `WITH RECURSIVE found (value) AS (
        SELECT min(${column}) ${from} NOT NULL
        UNION ALL SELECT (SELECT min(${column}) ${from} > value) FROM found WHERE value NOT NULL)
      SELECT value FROM found WHERE value NOT NULL ORDER BY (SELECT max(activity_at) ${from} = value) DESC`;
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
    .get("/api/filters", () => ({ folders: valuesOf(FOLDER), groups: valuesOf("group_name") }), {
      access: "owner",
      summary: "`{folders, groups}`: what there is to filter by, latest activity first.",
    });
}
