import type { LogEvent, RelayEvent, TranscriptEvent } from "../../../shared/sync/events.ts";
import { logged } from "../config/log.ts";
import type { Store } from "./store.ts";

export interface Entry<Event = LogEvent> {
  cursor: number;
  conversationId: string | null;
  event: Event;
}

/** What one transaction added to the log. */
export interface Batch {
  cursor: number;
  relay: Entry<RelayEvent>[];
  transcript: Entry<TranscriptEvent>[];
}

export interface EventLog {
  /** Joins the running transaction. Listeners hear of it after the commit. */
  announce(event: RelayEvent, conversationId?: string): void;
  transcribe(event: TranscriptEvent, conversationId: string): void;
  latest(): number;
  /** Undefined when the log cannot bridge the gap, or it is cheaper to start from a snapshot. */
  since(cursor: number): RelayEvent[] | undefined;
  transcriptSince(cursor: number, conversationId: string): TranscriptEvent[] | undefined;
  /** Oldest first. */
  newsAfter(cursor: number, limit?: number): Entry<News>[];
  /** Returns the function that ends it. A listener may not throw. */
  listen(listener: (batch: Batch) => void): () => void;
  forget(conversationId: string): void;
}

const NEWS_TYPES = [
  "card_opened",
  "card_settled",
  "turn_ended",
  "task",
  "conversation_archived",
  "conversation_deleted",
] as const;

/** What push, watches and peers read. It is kept for a week, however much is streamed meanwhile. */
export type News = RelayEvent & { type: (typeof NEWS_TYPES)[number] };

export function isNews(event: LogEvent): event is News {
  return NEWS_TYPES.some((type) => type === event.type);
}

export const NEWS_KEPT_MS = 7 * 24 * 3600_000;
const KEPT_EVENTS = 20_000;
const TRIM_EVERY = 1000;
const REPLAY_EVENTS = 1000;
const REPLAY_BYTES = 2_000_000;

export function createEventLog(store: Store, keptEvents: number = KEPT_EVENTS): EventLog {
  const listeners = new Set<(batch: Batch) => void>();
  let batch: Batch = { cursor: 0, relay: [], transcript: [] };

  function append<Event extends LogEvent>(
    event: Event,
    conversationId: string | null,
    lane: "relay" | "transcript",
    add: (entry: Entry<Event>) => void,
  ): void {
    store.commit(() => {
      const { cursor } = store.one<{ cursor: number }>(
        "INSERT INTO events (conversation_id, in_transcript, news_at, body) VALUES (?, ?, ?, ?) RETURNING cursor",
        conversationId,
        lane === "transcript",
        isNews(event) ? Date.now() : null,
        JSON.stringify(event),
      );
      if (cursor % Math.min(TRIM_EVERY, keptEvents) === 0) {
        const sql = "DELETE FROM events WHERE cursor <= ? AND coalesce(news_at, 0) < ?";
        store.run(sql, cursor - keptEvents, Date.now() - NEWS_KEPT_MS);
      }
      store.afterCommit(() => {
        batch.cursor = cursor;
        add({ cursor, conversationId, event });
      });
      store.afterCommit(flush, "event-log");
    }, "lazy");
  }

  function flush(): void {
    const full = batch;
    batch = { cursor: 0, relay: [], transcript: [] };
    for (const listener of listeners) logged("passing on events", listener)(full);
  }

  function latest(): number {
    return store.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'events'")?.seq ?? 0;
  }

  function replay<Event>(cursor: number, filter: string, ...values: string[]): Event[] | undefined {
    const newest = latest();
    if (cursor > newest || cursor < newest - keptEvents) return undefined;
    const missed = `FROM events WHERE cursor > ? AND ${filter}`;
    const size = store.one<{ count: number; bytes: number }>(
      `SELECT count(*) AS count, total(octet_length(body)) AS bytes ${missed}`,
      cursor,
      ...values,
    );
    if (size.count > REPLAY_EVENTS || size.bytes > REPLAY_BYTES) return undefined;
    return store
      .all<{ body: string }>(`SELECT body ${missed} ORDER BY cursor`, cursor, ...values)
      .map((row) => JSON.parse(row.body));
  }

  return {
    announce: (event, conversationId) =>
      append(event, conversationId ?? null, "relay", (entry) => batch.relay.push(entry)),
    transcribe: (event, conversationId) =>
      append(event, conversationId, "transcript", (entry) => batch.transcript.push(entry)),
    latest,
    since: (cursor) => replay(cursor, "NOT in_transcript"),
    transcriptSince: (cursor, conversationId) =>
      replay(cursor, "in_transcript AND conversation_id = ?", conversationId),
    newsAfter: (cursor, limit = -1) =>
      store
        .all<{ cursor: number; conversationId: string | null; body: string }>(
          `SELECT cursor, conversation_id AS conversationId, body FROM events INDEXED BY news
           WHERE cursor > ? AND news_at NOT NULL ORDER BY cursor LIMIT ?`,
          cursor,
          limit,
        )
        .map(({ body, ...entry }) => ({ ...entry, event: JSON.parse(body) })),
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    forget: (conversationId) =>
      void store.run("DELETE FROM events WHERE conversation_id = ?", conversationId),
  };
}
