import type { Mode } from "../../../shared/conversations/modes.ts";
import { type FreshConversation, scheduleLimits } from "../../../shared/features/schedules.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";

/** With neither `cron` nor `everyMinutes`, it runs once. */
export interface Timing {
  cron: string | null;
  timeZone: string | null;
  everyMinutes: number | null;
  /** It does not run before this time, and an interval counts from it. */
  firstAt: number;
}

export interface Schedule extends Timing {
  id: string;
  /** The conversation that gets the prompts. Null if it has `fresh`, or that conversation was deleted. */
  conversationId: string | null;
  fresh: FreshConversation | null;
  /** The conversation whose agent set it, after its relay's id and a slash if that is a peer. Null for the owner. */
  setter: string | null;
  /** Null while it is paused. */
  nextAt: number | null;
  lastPrompt: string | null;
  /** How often it has fired since the owner last wrote in its conversation. Counted for a peer's schedule only. */
  unattended: number;
  hops: number;
  /** The freest mode that its prompts may run in. Null if it is the owner's, or prompts the conversation that set it. */
  ceiling: Mode | null;
  title: string | null;
  text: string;
}

/** One that started has the id of its prompt. */
export interface RunRow {
  id: string;
  at: number;
  miss: "skipped" | "not_started" | null;
  reason: string | null;
}

export type ScheduleTable = ReturnType<typeof createScheduleTable>;

const SCHEDULES = `SELECT id, conversation_id AS conversationId, fresh, setter, cron, time_zone AS timeZone,
  every_minutes AS everyMinutes, first_at AS firstAt, next_at AS nextAt, last_prompt AS lastPrompt, unattended, hops,
  ceiling, title, text FROM schedules`;

/** Ordered by their next run, with the paused ones last. */
export function selectSchedules(store: Store, where: string, ...values: (string | number)[]): Schedule[] {
  return store
    .all<Omit<Schedule, "fresh"> & { fresh: string | null }>(
      `${SCHEDULES} WHERE ${where} ORDER BY next_at NULLS LAST, rowid`,
      ...values,
    )
    .map((row) => ({ ...row, fresh: JSON.parse(row.fresh ?? "null") }));
}

export function createScheduleTable(store: Store, events: EventLog) {
  const change = events.listWriter("schedules");

  return {
    all: (): Schedule[] => selectSchedules(store, "1"),
    find: (id: string): Schedule | undefined => selectSchedules(store, "id = ?", id)[0],
    /** The schedules that prompt a conversation, or were set by it. */
    of: (conversation: string): Schedule[] =>
      selectSchedules(store, "? IN (conversation_id, setter)", conversation),
    /** Adds it, or replaces the one with its id. */
    save(schedule: Schedule): void {
      const { id, conversationId, fresh, setter, cron, timeZone, everyMinutes, firstAt, nextAt } = schedule;
      const { hops, ceiling, title, text } = schedule;
      change(
        `INSERT INTO schedules (id, setter, hops, ceiling, conversation_id, fresh, cron, time_zone, every_minutes,
           first_at, next_at, title, text) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)
         ON CONFLICT DO UPDATE SET conversation_id = ?5, fresh = ?6, cron = ?7, time_zone = ?8, every_minutes = ?9,
           first_at = ?10, next_at = ?11, title = ?12, text = ?13`,
        ...[id, setter, hops, ceiling, conversationId, fresh && JSON.stringify(fresh), cron, timeZone],
        ...[everyMinutes, firstAt, nextAt, title, text],
      );
    },
    advance: (id: string, nextAt: number): void =>
      change("UPDATE schedules SET next_at = ? WHERE id = ?", nextAt, id),
    remove: (id: string): void => change("DELETE FROM schedules WHERE id = ?", id),
    countUnattended: (id: string): void =>
      change("UPDATE schedules SET unattended = unattended + 1 WHERE id = ?", id),
    resetUnattended: (conversationId: string): void =>
      change("UPDATE schedules SET unattended = 0 WHERE conversation_id = ? AND unattended", conversationId),
    /** The conversations that it started and may still archive, newest first. */
    conversationsOf: (id: string): string[] =>
      store
        .all<{ id: string }>(
          "SELECT conversation_id AS id FROM schedule_conversations WHERE schedule_id = ? ORDER BY rowid DESC",
          id,
        )
        .map((row) => row.id),
    addConversation: (id: string, conversationId: string): void =>
      void store.run("INSERT INTO schedule_conversations VALUES (?, ?)", conversationId, id),
    releaseConversation: (conversationId: string): void =>
      void store.run("DELETE FROM schedule_conversations WHERE conversation_id = ?", conversationId),
    /** Newest first. */
    runs: (id: string): RunRow[] =>
      store.all(
        "SELECT id, at, miss, reason FROM schedule_runs WHERE schedule_id = ? ORDER BY number DESC",
        id,
      ),
    /** The last run that started is kept however many are skipped after it, since it is what they wait for. */
    addRun(scheduleId: string, { id, at, miss, reason }: RunRow): void {
      change(
        "INSERT INTO schedule_runs (schedule_id, id, at, miss, reason) VALUES (?, ?, ?, ?, ?)",
        ...[scheduleId, id, at, miss, reason],
      );
      if (!miss) store.run("UPDATE schedules SET last_prompt = ? WHERE id = ?", id, scheduleId);
      store.run(
        `DELETE FROM schedule_runs WHERE schedule_id = ?1 AND id IS NOT (SELECT last_prompt FROM schedules WHERE id = ?1)
         AND number NOT IN (SELECT number FROM schedule_runs WHERE schedule_id = ?1 ORDER BY number DESC LIMIT ?2)`,
        ...[scheduleId, scheduleLimits.runsKept],
      );
    },
  };
}
