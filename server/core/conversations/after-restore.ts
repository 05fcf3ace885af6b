// Puts conversations right in a restored database. What it says is waiting may have run or been answered since.
import type { Context } from "./context.ts";
import { holdQueue } from "./queue-hold.ts";
import { discard, dismissWorker, endTurn } from "./turn-end.ts";

const MID_TURN = "the copy was made during this turn, which may have gone on";
const LEFT_AUTOPILOT = "Changed from Autopilot to Agent mode";

/**
 * Ends turns, closes cards, holds queues and leaves autopilot, and says so in each transcript. `notes` has more to
 * say there, by conversation. Returns lines for the log.
 */
export function settleRestored(
  context: Context,
  reason: string,
  notes: Map<string, string[]>,
): { held: string[]; narrowed: string[] } {
  const { store, queue } = context;
  const quoted = (rows: { title: string }[]): string =>
    rows.map(({ title }) => JSON.stringify(title)).join(", ");
  // The owner may have left autopilot since the copy was made, and nothing records that.
  const narrowed = store.all<{ id: string; title: string }>(
    "UPDATE conversations SET mode = 'agent' WHERE mode = 'autopilot' RETURNING id, title",
  );
  const touched = store.all<{ id: string; title: string }>(
    `SELECT id, title FROM conversations WHERE id IN (
       SELECT conversation_id FROM turns WHERE outcome IS NULL
       UNION SELECT conversation_id FROM items WHERE running
       UNION SELECT conversation_id FROM prompts WHERE state IN ('queued', 'steering')
       UNION SELECT conversation_id FROM requests WHERE state != 'done'
       UNION SELECT value FROM json_each(?))`,
    JSON.stringify([...notes.keys(), ...narrowed.map(({ id }) => id)]),
  );
  const describeNarrowed = (rows: typeof narrowed): string[] =>
    rows.length > 0 ? [`${LEFT_AUTOPILOT}: ${quoted(rows)}.`] : [];
  for (const { id } of touched) {
    settle(context, id, reason, [
      ...(notes.get(id) ?? []),
      ...describeNarrowed(narrowed.filter((row) => row.id === id)),
    ]);
  }

  const held = touched.filter(({ id }) => queue.count(id, "queued") > 0);
  return {
    held: held.length > 0 ? [`Held until you let them go on: ${quoted(held)}.`] : [],
    narrowed: describeNarrowed(narrowed),
  };
}

function settle(context: Context, id: string, reason: string, notes: string[]): void {
  const { store, table, cards, queue, turns, transcript } = context;
  const unfinished = "SELECT id FROM requests WHERE conversation_id = ? AND state != 'done'";
  for (const request of store.all<{ id: string }>(unfinished, id)) cards.close(request.id, reason);
  const turn = turns.running(id);
  if (turn) endTurn(context, turn, { outcome: "interrupted", error: MID_TURN });
  dismissWorker(context, id);
  // The relay's own prompts are not shown, so the owner could not tell that they had run.
  for (const prompt of queue.waiting(id))
    if (prompt.delivery === "first") discard(context, prompt, "stopped");
  table.update(id, { paused_until: null });
  holdQueue(context, id, "restored");

  const sentences = [
    `${reason} Whatever happened here after it was made is not shown.`,
    ...(queue.count(id, "queued") > 0 ? ["What is queued may have run already, so it waits for you."] : []),
    ...notes,
  ];
  transcript.notice(id, "warning", sentences.join(" "));
  context.changed(id);
}
