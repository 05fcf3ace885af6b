import type { ToolCall } from "../../../shared/agents/agent.ts";
import type { ForkPoint } from "../../../shared/agents/worker.ts";
import type {
  Item,
  ItemContent,
  ItemPage,
  NoticeLevel,
  TurnEnd,
} from "../../../shared/conversations/items.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";

export type Transcript = ReturnType<typeof createTranscript>;

interface ItemRow {
  position: number;
  id: string;
  kind: Item["kind"];
  created_at: number;
  details: string;
  text: string;
  turn_id: string | null;
  turn_end: string | null;
}

export interface PageOptions {
  /** The id of an item. */
  before?: string;
  kinds?: Item["kind"][];
  maxBytes?: number;
}

const EXCERPT = { before: 10, after: 40, bytesEachWay: 500_000 };
const OLDER = `FROM items WHERE conversation_id = ?1 AND position < ?2
  AND (?3 IS NULL OR kind IN (SELECT value FROM json_each(?3))) ORDER BY position DESC LIMIT ?4`;
const NEWER = "FROM items WHERE conversation_id = ? AND position > ? ORDER BY position LIMIT ?";
const REPLY_START_CHARACTERS = 300;
const LAST_OF_TURN = `SELECT position FROM items WHERE conversation_id = ?1 AND turn_id = ?2
  AND kind NOT IN ('job', 'preview', 'undo') ORDER BY position DESC LIMIT 1`;

export function createTranscript(store: Store, events: EventLog, now: () => number) {
  function positionOf(conversationId: string, id: string): number | undefined {
    const sql = "SELECT position FROM items WHERE id = ? AND conversation_id = ?";
    return store.get<{ position: number }>(sql, id, conversationId)?.position;
  }

  function endBefore(conversationId: string, before: string | undefined): number {
    const end = before === undefined ? Number.MAX_SAFE_INTEGER : positionOf(conversationId, before);
    if (end !== undefined) return end;
    throw new Refusal("invalid_input", "before: expected the id of an item of this conversation");
  }

  /** The first `limit` items of a query that ends in `LIMIT ?`. It ends early, after one at least, where `maxBytes` would be passed. */
  function readWithin(
    from: string,
    values: (string | number | undefined)[],
    limit: number,
    maxBytes: number,
  ): { items: Item[]; hasMore: boolean } {
    const sizes = store.all<{ bytes: number }>(
      `SELECT octet_length(text) + octet_length(details) AS bytes ${from}`,
      ...[...values, limit + 1],
    );
    let count = 0;
    let total = 0;
    for (const { bytes } of sizes.slice(0, limit)) {
      total += bytes;
      if (total > maxBytes && count > 0) break;
      count += 1;
    }
    const rows = store.all<ItemRow>(`SELECT * ${from}`, ...values, count);
    return { items: rows.map(itemOf), hasMore: sizes.length > count };
  }

  function pageBefore(
    conversationId: string,
    end: number,
    limit: number,
    { kinds, maxBytes = limits.pageBytes }: PageOptions,
  ): ItemPage {
    const values = [conversationId, end, kinds && JSON.stringify(kinds)];
    const { items, hasMore } = readWithin(OLDER, values, limit, maxBytes);
    return { items: items.reverse(), hasOlder: hasMore };
  }

  /** Adds an item, or replaces the one with this id. */
  function put(
    conversationId: string,
    id: string,
    content: ItemContent,
    order: "in_place" | "last" = "in_place",
  ): void {
    const { kind, text, ...details } = content;
    const running =
      (kind === "tool" && content.tool.status === "running") ||
      (kind === "task" && content.task.status === "running");
    // A new item joins the running turn and then stays in it, but a message joins none while it is queued.
    const isQueued = kind === "user" && content.status === "queued";
    if (order === "last") store.run("DELETE FROM items WHERE id = ?", id);
    const row = store.one<ItemRow>(
      `INSERT INTO items (id, conversation_id, kind, running, created_at, details, text, turn_id)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT id FROM turns INDEXED BY one_running_turn
         WHERE conversation_id = ?2 AND outcome IS NULL AND phase = 'running' AND NOT ?8))
       ON CONFLICT (id) DO UPDATE SET kind = ?3, running = ?4, details = ?6, text = ?7, turn_id = iif(?8, NULL, turn_id)
       RETURNING position, created_at, turn_id, turn_end`,
      ...[id, conversationId, kind, running, now(), JSON.stringify(details), text, isQueued],
    );
    events.transcribe({ type: "item", item: { ...content, id, ...placeOf(row) } }, conversationId);
  }

  function running(conversationId: string, kind: "tool" | "task"): Item[] {
    const sql =
      "SELECT * FROM items INDEXED BY running_items WHERE conversation_id = ? AND kind = ? AND running";
    return store.all<ItemRow>(sql, conversationId, kind).map(itemOf);
  }

  return {
    put,
    /** Adds to an item's text, or begins the item. */
    append(conversationId: string, id: string, kind: "agent" | "thought", text: string): void {
      const row = store.get<{ position: number }>(
        "UPDATE items SET text = text || ? WHERE id = ? RETURNING position",
        text,
        id,
      );
      if (row) events.transcribe({ type: "append", position: row.position, text }, conversationId);
      else put(conversationId, id, { kind, text });
    },
    /** Gives the item's id. */
    notice(conversationId: string, level: NoticeLevel, text: string): string {
      const id = crypto.randomUUID();
      put(conversationId, id, { kind: "notice", level, text });
      return id;
    },
    /** The newest items, oldest first. There may be older ones even if there are fewer than `limit`. */
    page: (conversationId: string, limit: number, options: PageOptions = {}): ItemPage =>
      pageBefore(conversationId, endBefore(conversationId, options.before), limit, options),
    /** An item and its neighbours. The next item is always among them, so a reader can go on from there. */
    around(conversationId: string, id: string): ItemPage {
      const position = positionOf(conversationId, id);
      if (position === undefined)
        throw new Refusal("not_found", "That message is not in this conversation. Search for it again.");
      const maxBytes = EXCERPT.bytesEachWay;
      const { items, hasOlder } = pageBefore(conversationId, position + 1, EXCERPT.before + 1, { maxBytes });
      const later = readWithin(NEWER, [conversationId, position], EXCERPT.after, maxBytes);
      return { items: [...items, ...later.items], hasOlder };
    },
    /** The newest items of these kinds, oldest first, however large they are. */
    ofKinds: (conversationId: string, kinds: Item["kind"][], limit: number): Item[] =>
      store
        .all<ItemRow>(
          `SELECT * ${OLDER}`,
          conversationId,
          Number.MAX_SAFE_INTEGER,
          JSON.stringify(kinds),
          limit,
        )
        .reverse()
        .map(itemOf),
    /** Oldest first. */
    all: (conversationId: string, before: number = Number.MAX_SAFE_INTEGER): Item[] =>
      store
        .all<ItemRow>(
          "SELECT * FROM items WHERE conversation_id = ? AND position < ? ORDER BY position",
          conversationId,
          before,
        )
        .map(itemOf),
    firstMessageAfter: (conversationId: string, position: number): Item | undefined =>
      store
        .all<ItemRow>(
          "SELECT * FROM items WHERE conversation_id = ? AND position > ? AND kind = 'user' ORDER BY position LIMIT 1",
          ...[conversationId, position],
        )
        .map(itemOf)[0],
    /** The ids of the turns that have an item at this position or later, oldest first. */
    turnsFrom: (conversationId: string, position: number): string[] =>
      store
        .all<{ turn_id: string }>(
          `SELECT turn_id FROM items WHERE conversation_id = ? AND position >= ? AND turn_id NOT NULL
           AND (kind != 'notice' AND details ->> 'status' IS NOT 'unsent') GROUP BY turn_id ORDER BY min(position)`,
          ...[conversationId, position],
        )
        .map(({ turn_id }) => turn_id),
    /** Notes it on the last thing said or done in the turn, with which it is then copied and taken back. */
    setForkPoint(conversationId: string, turnId: string, point: ForkPoint & { provider: string }): void {
      store.run(
        `UPDATE items SET fork_point = ? WHERE position = (
           SELECT position FROM items WHERE conversation_id = ? AND turn_id = ? AND kind IN ('user', 'agent', 'tool')
           ORDER BY position DESC LIMIT 1)`,
        ...[JSON.stringify(point), conversationId, turnId],
      );
    },
    /** The last thing said or done in a turn. Jobs and previews do not count, as they move. */
    lastOfTurn(conversationId: string, turnId: string): Item | undefined {
      const row = store.get<ItemRow>(
        `SELECT * FROM items WHERE position = (${LAST_OF_TURN})`,
        conversationId,
        turnId,
      );
      return row && itemOf(row);
    },
    /** Notes it on the turn's last item, with which it is then copied and taken back. */
    setTurnEnd(conversationId: string, turnId: string, turnEnd: TurnEnd): void {
      const row = store.get<{ position: number }>(
        `UPDATE items SET turn_end = ?3 WHERE position = (${LAST_OF_TURN}) RETURNING position`,
        ...[conversationId, turnId, JSON.stringify(turnEnd)],
      );
      if (row) events.transcribe({ type: "turn_end", position: row.position, turnEnd }, conversationId);
    },
    /** Adds what became known only after a turn had ended. */
    amendTurnEnd(conversationId: string, turnId: string, more: Partial<TurnEnd>): void {
      const { turnEnd } = this.lastOfTurn(conversationId, turnId) ?? {};
      if (turnEnd) this.setTurnEnd(conversationId, turnId, { ...turnEnd, ...more });
    },
    countMessages: (conversationId: string): number =>
      store.one<{ count: number }>(
        "SELECT count(*) AS count FROM items WHERE conversation_id = ? AND kind IN ('user', 'agent')",
        conversationId,
      ).count,
    /** The start of the agent's last reply after an item. */
    replyAfter: (conversationId: string, itemId: string): { id: string; text: string } | undefined =>
      store.get(
        `SELECT id, substr(text, 1, ?) AS text FROM items WHERE conversation_id = ? AND kind = 'agent' AND position > ?
         ORDER BY position DESC LIMIT 1`,
        ...[REPLY_START_CHARACTERS, conversationId, positionOf(conversationId, itemId) ?? 0],
      ),
    find(conversationId: string, id: string): Item | undefined {
      const row = store.get<ItemRow>(
        "SELECT * FROM items WHERE id = ? AND conversation_id = ?",
        id,
        conversationId,
      );
      return row && itemOf(row);
    },
    /** How many items there are from this one to the end. */
    countFrom: (conversationId: string, id: string): number =>
      store.one<{ count: number }>(
        "SELECT count(*) AS count FROM items WHERE conversation_id = ? AND position >= ?",
        conversationId,
        positionOf(conversationId, id),
      ).count,
    runningTasks: (conversationId: string): Item[] => running(conversationId, "task"),
    runningTools: (conversationId: string): ToolCall[] =>
      running(conversationId, "tool").flatMap((item) => (item.kind === "tool" ? item.tool : [])),
    /** Marks what still shows as running, when nothing is left to finish it. */
    endRunning(conversationId: string, kind: "tool" | "task"): void {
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

function itemOf(row: ItemRow): Item {
  const { id, kind, text, details } = row;
  return { id, kind, text, ...JSON.parse(details), ...placeOf(row) };
}

function placeOf(row: ItemRow): Pick<Item, "position" | "turnId" | "turnEnd" | "createdAt"> {
  return {
    position: row.position,
    turnId: row.turn_id ?? undefined,
    turnEnd: row.turn_end === null ? undefined : JSON.parse(row.turn_end),
    createdAt: iso(row.created_at),
  };
}
