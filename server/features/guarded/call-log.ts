// The record of calls and decisions that Settings shows.

import type { ToolContext } from "../../../shared/agents/tool.ts";
import type { LoggedCall } from "../../../shared/features/guarded.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { endProcessTree, type ProcessTree } from "../../platform/processes/process-tree.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";

const KEPT_CALLS = 10_000;
const LONGEST_TEXT = 400;

export type CallLogFields = Partial<
  Pick<LoggedCall, "summary" | "decision" | "reason" | "enforcement" | "outcome">
>;

/** Updates one call's row in the log. Fields that are left out keep their values. */
export type Note = (fields: CallLogFields) => void;

interface PageQuery {
  conversationId?: string;
  limit: number;
  before?: number;
}

export type CallLog = ReturnType<typeof createCallLog>;

export function createCallLog(store: Store, events: EventLog) {
  const change = events.listWriter("tools", "lazy");

  const short = (text?: string): string | undefined => text && oneLine(text, LONGEST_TEXT);

  return {
    noteFor:
      ({ callId, conversationId }: Pick<ToolContext, "callId" | "conversationId">, tool: string): Note =>
      ({ summary, decision, reason, enforcement, outcome }) =>
        change(
          `INSERT INTO tool_log (id, conversation_id, tool, at, summary, decision, reason, enforcement, outcome)
           SELECT ?1, id, ?3, ?4, coalesce(?5, ''), coalesce(?6, 'refused'), ?7, ?8, ?9 FROM conversations WHERE id = ?2
           ON CONFLICT (id) DO UPDATE SET summary = coalesce(?5, summary), decision = coalesce(?6, decision),
             reason = coalesce(?7, reason), enforcement = coalesce(?8, enforcement), outcome = coalesce(?9, outcome)`,
          ...[
            callId,
            conversationId,
            tool,
            Date.now(),
            short(summary),
            decision,
            short(reason),
            enforcement,
            outcome,
          ],
        ),
    noteProcess(callId: string, tree: ProcessTree): void {
      const sql = "UPDATE tool_log SET process_tree = ? WHERE id = ?";
      store.commit(() => store.run(sql, JSON.stringify(tree), callId), "lazy");
    },
    /** Call it when a turn ends. Marks the calls that were still waiting for a card as denied, and trims the log. */
    closeCards(conversationId: string): void {
      change(
        `UPDATE tool_log SET decision = 'denied', reason = 'The card closed without an answer.'
         WHERE conversation_id = ? AND decision = 'asking'`,
        conversationId,
      );
      change("DELETE FROM tool_log WHERE number <= (SELECT max(number) FROM tool_log) - ?", KEPT_CALLS);
    },
    /** Ends the processes that an earlier relay left running, and marks their outcomes as unknown. */
    recover(): void {
      const sql =
        "SELECT process_tree AS tree FROM tool_log WHERE outcome = 'running' AND process_tree NOT NULL";
      for (const { tree } of store.all<{ tree: string }>(sql)) endProcessTree(JSON.parse(tree));
      change("UPDATE tool_log SET outcome = 'unknown' WHERE outcome = 'running'");
    },
    page(query: PageQuery): { calls: LoggedCall[]; more: boolean } {
      const { conversationId, limit, before = Number.MAX_SAFE_INTEGER } = query;
      const rows = store.all<Omit<LoggedCall, "at"> & { at: number }>(
        `SELECT number, conversation_id AS conversationId, title AS conversationTitle, tool, summary, decision,
                reason, enforcement, outcome, at
         FROM tool_log JOIN conversations ON conversations.id = conversation_id
         WHERE (?1 IS NULL OR conversation_id = ?1) AND number < ?2 ORDER BY number DESC LIMIT ?3`,
        ...[conversationId, before, limit + 1],
      );
      const calls = rows.slice(0, limit).map(({ at, reason, enforcement, outcome, ...row }) => ({
        ...row,
        reason: reason ?? undefined,
        enforcement: enforcement ?? undefined,
        outcome: outcome ?? undefined,
        at: iso(at),
      }));
      return { calls, more: rows.length > limit };
    },
  };
}
