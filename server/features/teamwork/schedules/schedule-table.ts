import type { Mode } from "../../../../shared/conversations/modes.ts";
import type { EventLog } from "../../../platform/store/event-log.ts";
import type { Store } from "../../../platform/store/store.ts";

export interface Schedule {
  id: string;
  /** Into which it fires. */
  conversationId: string;
  setter: string;
  nextAt: number;
  everyMinutes: number | null;
  lastPrompt: string | null;
  hops: number;
  /** The mode that was allowed, if it fires into another conversation than its setter's. */
  ceiling: Mode | null;
  title: string | null;
  text: string;
}

export interface ScheduleTable {
  add(schedule: Schedule): void;
  /** The next to fire first. */
  all(): Schedule[];
  /** Those that fire into a conversation, or were set by it. */
  of(conversationId: string): Schedule[];
  advance(id: string, nextAt: number, lastPrompt: string | null): void;
  remove(id: string): void;
}

const SCHEDULES = `SELECT id, conversation_id AS conversationId, setter, next_at AS nextAt, every_minutes AS everyMinutes,
  last_prompt AS lastPrompt, hops, ceiling, title, text FROM schedules`;

export function createScheduleTable(store: Store, events: EventLog): ScheduleTable {
  function change(sql: string, ...values: (string | number | null)[]): void {
    store.commit(() => {
      if (store.run(sql, ...values) > 0) events.announce({ type: "changed", topic: "teamwork" });
    });
  }

  return {
    add({ id, conversationId, setter, nextAt, everyMinutes, hops, ceiling, title, text }) {
      change(
        `INSERT INTO schedules (id, conversation_id, setter, next_at, every_minutes, hops, ceiling, title, text)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[id, conversationId, setter, nextAt, everyMinutes, hops, ceiling, title, text],
      );
    },
    all: () => store.all(`${SCHEDULES} ORDER BY next_at`),
    of: (conversationId) =>
      store.all(`${SCHEDULES} WHERE ? IN (conversation_id, setter) ORDER BY next_at`, conversationId),
    advance: (id, nextAt, lastPrompt) =>
      change("UPDATE schedules SET next_at = ?, last_prompt = ? WHERE id = ?", nextAt, lastPrompt, id),
    remove: (id) => change("DELETE FROM schedules WHERE id = ?", id),
  };
}
