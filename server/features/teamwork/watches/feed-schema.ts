// The feed of events that watches read, from this relay or from a peer. A peer may run an older version, so the keys
// must not change.
import * as z from "zod";

export const eventTypes = [
  "question_asked",
  "question_answered",
  "error",
  "turn_end",
  "subagent_finished",
  "task_failed",
  "stalled",
  "all_idle",
  "task_started",
  "task_finished",
  "heartbeat",
  "relay_restarted",
] as const;
export type EventType = (typeof eventTypes)[number];

/** The others must be asked for, because they would wake a watcher for every shell command that succeeds. */
export const defaultEventTypes: EventType[] = eventTypes.slice(0, eventTypes.indexOf("task_started"));

export const LONGEST_POLL_MS = 25_000;

const feedEventSchema = z.object({
  cursor: z.int(),
  /** The same each time the event is read, so that a watcher is notified of it once. */
  key: z.string().max(600),
  /** One of `eventTypes`, or `gone` for a session that was archived or deleted. Later versions may add more. */
  type: z.string().max(100),
  session: z.string().max(200),
  title: z.string(),
  fields: z.record(z.string().regex(/^\w{1,40}$/), z.string().optional()),
  /** A reply or a task's summary, which `match` is tried on. */
  text: z.string().optional(),
});
export type FeedEvent = z.infer<typeof feedEventSchema>;

export const feedRequestSchema = z.object({
  cursor: z.int().min(0),
  holdMs: z.int().min(0).max(LONGEST_POLL_MS),
});
export type FeedRequest = z.infer<typeof feedRequestSchema>;

export const feedSchema = z.object({
  /** The cursor for the next request. */
  cursor: z.int(),
  /** The events. Released relays read them under this key. */
  happenings: z.array(feedEventSchema),
  /**
   * The sessions that are working. Left out while there are more events to read. `quietMs` is how long a turn
   * has been silent, unless it is expected to be, as when it waits for a card.
   */
  working: z
    .array(
      z.object({
        session: z.string(),
        title: z.string(),
        quietSince: z.number().optional(),
        quietMs: z.number().optional(),
      }),
    )
    .optional(),
});
export type Feed = z.infer<typeof feedSchema>;

export function turnKey(turnId: string): string {
  return `turn/${turnId}`;
}
