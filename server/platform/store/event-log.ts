import type { LogEvent, RelayEvent, TranscriptEvent } from "../../../shared/sync/events.ts";
import { logged } from "../config/log.ts";
import type { Durability, Store } from "./store.ts";

export interface LogEntry<Event = LogEvent> {
  cursor: number;
  conversationId: string | null;
  event: Event;
}

/** What one transaction added to the log. */
export interface Batch {
  cursor: number;
  relay: LogEntry<RelayEvent>[];
  transcript: LogEntry<TranscriptEvent>[];
}

type Topic = (RelayEvent & { type: "changed" })["topic"];

export type EventLog = ReturnType<typeof createEventLog>;

const NOTABLE_TYPES = [
  "card_opened",
  "card_settled",
  "turn_ended",
  "task",
  "checks_ended",
  "terminal_waiting",
  "conversation_archived",
  "conversation_deleted",
] as const;

/** An event that push, watches and peers read. It is kept for a week, however much is streamed meanwhile. */
export type NotableEvent = RelayEvent & { type: (typeof NOTABLE_TYPES)[number] };

export function isNotable(event: LogEvent): event is NotableEvent {
  return NOTABLE_TYPES.some((type) => type === event.type);
}

export const NOTABLE_KEPT_MS = 7 * 24 * 3600_000;
const KEPT_EVENTS = 20_000;
const TRIM_EVERY = 1000;
const REPLAY_EVENTS = 1000;
const REPLAY_BYTES = 2_000_000;
/** The transcript has a larger event's text already, and writing it twice would double the wait for the disk. */
const LOGGED_CHARACTERS = 200_000;
/** Stands for such an event. A reader that missed it gets a snapshot. */
const LEFT_OUT = "null";

export function createEventLog(store: Store, keptEvents: number = KEPT_EVENTS) {
  const listeners = new Set<(batch: Batch) => void>();
  let batch: Batch = { cursor: 0, relay: [], transcript: [] };

  function append<Event extends LogEvent>(
    event: Event,
    conversationId: string | null,
    lane: "relay" | "transcript",
    add: (entry: LogEntry<Event>) => void,
  ): void {
    const body = JSON.stringify(event);
    store.commit(() => {
      const { cursor } = store.one<{ cursor: number }>(
        "INSERT INTO events (conversation_id, in_transcript, news_at, body) VALUES (?, ?, ?, ?) RETURNING cursor",
        conversationId,
        lane === "transcript",
        isNotable(event) ? Date.now() : null,
        lane === "transcript" && body.length > LOGGED_CHARACTERS ? LEFT_OUT : body,
      );
      if (cursor % Math.min(TRIM_EVERY, keptEvents) === 0) {
        const sql = "DELETE FROM events WHERE cursor <= ? AND coalesce(news_at, 0) < ?";
        store.run(sql, cursor - keptEvents, Date.now() - NOTABLE_KEPT_MS);
      }
      store.afterCommit(() => {
        batch.cursor = cursor;
        add({ cursor, conversationId, event });
      });
      store.afterCommit(flush, "event-log");
    }, "lazy");
  }

  /** Joins the running transaction. Listeners hear of it after the commit. */
  function announce(event: RelayEvent, conversationId?: string): void {
    append(event, conversationId ?? null, "relay", (entry) => batch.relay.push(entry));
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
    const rows = store.all<{ body: string }>(`SELECT body ${missed} ORDER BY cursor`, cursor, ...values);
    return rows.some(({ body }) => body === LEFT_OUT) ? undefined : rows.map(({ body }) => JSON.parse(body));
  }

  return {
    announce,
    transcribe: (event: TranscriptEvent, conversationId: string): void =>
      append(event, conversationId, "transcript", (entry) => batch.transcript.push(entry)),
    /** Gives a function that runs SQL on a list that devices fetch, and tells them if a row changed. */
    listWriter:
      (topic: Topic, durability?: Durability): ((...statement: Parameters<Store["run"]>) => void) =>
      (...statement) =>
        store.commit(() => {
          if (store.run(...statement) > 0) announce({ type: "changed", topic });
        }, durability),
    latest,
    /** The events after a cursor. Undefined if some were trimmed, or there are so many that a snapshot is cheaper. */
    since: (cursor: number): RelayEvent[] | undefined => replay(cursor, "NOT in_transcript"),
    transcriptSince: (cursor: number, conversationId: string): TranscriptEvent[] | undefined =>
      replay(cursor, "in_transcript AND conversation_id = ?", conversationId),
    /** Oldest first. */
    notableAfter: (cursor: number, limit: number = -1): LogEntry<NotableEvent>[] =>
      store
        .all<{ cursor: number; conversationId: string | null; body: string }>(
          `SELECT cursor, conversation_id AS conversationId, body FROM events INDEXED BY news
           WHERE cursor > ? AND news_at NOT NULL ORDER BY cursor LIMIT ?`,
          cursor,
          limit,
        )
        .map(({ body, ...entry }) => ({ ...entry, event: JSON.parse(body) })),
    /** Returns a function that removes the listener. */
    listen(listener: (batch: Batch) => void): () => void {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    forget: (conversationId: string): void =>
      void store.run("DELETE FROM events WHERE conversation_id = ?", conversationId),
  };
}
