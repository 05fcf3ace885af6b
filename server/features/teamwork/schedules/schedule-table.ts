import type { Mode } from "../../../../shared/conversations/modes.ts";
import type { EventLog } from "../../../platform/store/event-log.ts";
import type { Store } from "../../../platform/store/store.ts";

export interface Schedule {
  id: string;
  /** The conversation that gets the prompts. */
  conversationId: string;
  setter: string;
  nextAt: number;
  everyMinutes: number | null;
  lastPrompt: string | null;
  hops: number;
  /** The freest mode that its prompts may run in. Null if it prompts the conversation that set it. */
  ceiling: Mode | null;
  title: string | null;
  text: string;
}

export type ScheduleTable = ReturnType<typeof createScheduleTable>;

const SCHEDULES = `SELECT id, conversation_id AS conversationId, setter, next_at AS nextAt, every_minutes AS everyMinutes,
  last_prompt AS lastPrompt, hops, ceiling, title, text FROM schedules`;

export function createScheduleTable(store: Store, events: EventLog) {
  const change = events.listWriter("teamwork");

  return {
    add({ id, conversationId, setter, nextAt, everyMinutes, hops, ceiling, title, text }: Schedule): void {
      change(
        `INSERT INTO schedules (id, conversation_id, setter, next_at, every_minutes, hops, ceiling, title, text)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[id, conversationId, setter, nextAt, everyMinutes, hops, ceiling, title, text],
      );
    },
    /** Ordered by their next firing. */
    all: (): Schedule[] => store.all(`${SCHEDULES} ORDER BY next_at`),
    /** The schedules that prompt a conversation, or were set by it. */
    of: (conversationId: string): Schedule[] =>
      store.all(`${SCHEDULES} WHERE ? IN (conversation_id, setter) ORDER BY next_at`, conversationId),
    advance: (id: string, nextAt: number, lastPrompt: string | null): void =>
      change("UPDATE schedules SET next_at = ?, last_prompt = ? WHERE id = ?", nextAt, lastPrompt, id),
    remove: (id: string): void => change("DELETE FROM schedules WHERE id = ?", id),
  };
}
