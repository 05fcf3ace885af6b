import type { ToolCall } from "../../../shared/agents/agent.ts";
import type { Item, ItemContent, ItemPage, NoticeLevel } from "../../../shared/conversations/items.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";

export interface Transcript {
  /** Adds an item, or replaces the one with this id. */
  put(conversationId: string, id: string, content: ItemContent, place?: "in_place" | "last"): void;
  /** Adds to an item's text, or begins the item. */
  append(conversationId: string, id: string, kind: "agent" | "thought", text: string): void;
  /** Gives the item's id. */
  notice(conversationId: string, level: NoticeLevel, text: string): string;
  /** The newest items before one. It ends early, after one item at least, where `maxBytes` would be passed. */
  page(conversationId: string, limit: number, before?: string, maxBytes?: number): ItemPage;
  /** The newest items of these kinds before one, oldest first. */
  ofKinds(conversationId: string, kinds: Item["kind"][], limit: number, before?: string): Item[];
  countMessages(conversationId: string): number;
  /** The start of the agent's last reply after an item. */
  replyAfter(conversationId: string, itemId: string): { id: string; text: string } | undefined;
  find(conversationId: string, id: string): Item | undefined;
  /** How many items there are from this one to the end. */
  countFrom(conversationId: string, id: string): number;
  runningTasks(conversationId: string): Item[];
  runningTools(conversationId: string): ToolCall[];
  /** Marks what still shows as running, when nothing is left to finish it. */
  endRunning(conversationId: string, kind: "tool" | "task"): void;
}

interface ItemRow {
  position: number;
  id: string;
  kind: Item["kind"];
  created_at: number;
  details: string;
  text: string;
}

const REPLY_START_CHARACTERS = 300;

export function createTranscript(store: Store, events: EventLog): Transcript {
  function positionOf(conversationId: string, id: string): number | undefined {
    const sql = "SELECT position FROM items WHERE id = ? AND conversation_id = ?";
    return store.get<{ position: number }>(sql, id, conversationId)?.position;
  }

  function endBefore(conversationId: string, before: string | undefined): number {
    const end = before === undefined ? Number.MAX_SAFE_INTEGER : positionOf(conversationId, before);
    if (end !== undefined) return end;
    throw new Refusal("invalid_input", "before: expected the id of an item of this conversation");
  }

  function put(conversationId: string, id: string, content: ItemContent, place = "in_place"): void {
    const { kind, text, ...details } = content;
    const running =
      (kind === "tool" && content.tool.status === "running") ||
      (kind === "task" && content.task.status === "running");
    if (place === "last") store.run("DELETE FROM items WHERE id = ?", id);
    const { position, created_at } = store.one<ItemRow>(
      `INSERT INTO items (id, conversation_id, kind, running, created_at, details, text) VALUES (?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT (id) DO UPDATE
       SET kind = excluded.kind, running = excluded.running, details = excluded.details, text = excluded.text
       RETURNING position, created_at`,
      ...[id, conversationId, kind, running, Date.now(), JSON.stringify(details), text],
    );
    events.transcribe(
      { type: "item", item: { ...content, id, position, createdAt: iso(created_at) } },
      conversationId,
    );
  }

  function running(conversationId: string, kind: "tool" | "task"): Item[] {
    const sql =
      "SELECT * FROM items INDEXED BY running_items WHERE conversation_id = ? AND kind = ? AND running";
    return store.all<ItemRow>(sql, conversationId, kind).map(itemOf);
  }

  return {
    put,
    append(conversationId, id, kind, text) {
      const row = store.get<{ position: number }>(
        "UPDATE items SET text = text || ? WHERE id = ? RETURNING position",
        text,
        id,
      );
      if (row) events.transcribe({ type: "append", position: row.position, text }, conversationId);
      else put(conversationId, id, { kind, text });
    },
    notice(conversationId, level, text) {
      const id = crypto.randomUUID();
      put(conversationId, id, { kind: "notice", level, text });
      return id;
    },

    page(conversationId, limit, before, maxBytes = Infinity) {
      const end = endBefore(conversationId, before);
      const older = "FROM items WHERE conversation_id = ? AND position < ? ORDER BY position DESC LIMIT ?";
      const sizes = store.all<{ bytes: number }>(
        `SELECT octet_length(text) + octet_length(details) AS bytes ${older}`,
        ...[conversationId, end, limit + 1],
      );
      let count = 0;
      let total = 0;
      for (const { bytes } of sizes.slice(0, limit)) {
        total += bytes;
        if (total > maxBytes && count > 0) break;
        count += 1;
      }
      const rows = store.all<ItemRow>(`SELECT * ${older}`, conversationId, end, count);
      return { items: rows.reverse().map(itemOf), hasOlder: sizes.length > count };
    },

    ofKinds: (conversationId, kinds, limit, before) =>
      store
        .all<ItemRow>(
          `SELECT * FROM items WHERE conversation_id = ? AND position < ? AND kind IN (SELECT value FROM json_each(?))
           ORDER BY position DESC LIMIT ?`,
          ...[conversationId, endBefore(conversationId, before), JSON.stringify(kinds), limit],
        )
        .reverse()
        .map(itemOf),
    countMessages: (conversationId) =>
      store.one<{ count: number }>(
        "SELECT count(*) AS count FROM items WHERE conversation_id = ? AND kind IN ('user', 'agent')",
        conversationId,
      ).count,

    replyAfter: (conversationId, itemId) =>
      store.get(
        `SELECT id, substr(text, 1, ?) AS text FROM items WHERE conversation_id = ? AND kind = 'agent' AND position > ?
         ORDER BY position DESC LIMIT 1`,
        ...[REPLY_START_CHARACTERS, conversationId, positionOf(conversationId, itemId) ?? 0],
      ),

    find(conversationId, id) {
      const row = store.get<ItemRow>(
        "SELECT * FROM items WHERE id = ? AND conversation_id = ?",
        id,
        conversationId,
      );
      return row && itemOf(row);
    },
    countFrom: (conversationId, id) =>
      store.one<{ count: number }>(
        "SELECT count(*) AS count FROM items WHERE conversation_id = ? AND position >= ?",
        conversationId,
        positionOf(conversationId, id),
      ).count,
    runningTasks: (conversationId) => running(conversationId, "task"),
    runningTools: (conversationId) =>
      running(conversationId, "tool").flatMap((item) => (item.kind === "tool" ? item.tool : [])),
    endRunning(conversationId, kind) {
      for (const item of running(conversationId, kind)) {
        const { id, text } = item;
        if (item.kind === "tool")
          put(conversationId, id, { kind: "tool", text, tool: { ...item.tool, status: "unknown" } });
        if (item.kind === "task")
          put(conversationId, id, { kind: "task", text, task: { ...item.task, status: "stopped" } });
      }
    },
  };
}

function itemOf({ id, position, kind, text, details, created_at }: ItemRow): Item {
  return { id, position, kind, text, ...JSON.parse(details), createdAt: iso(created_at) };
}
