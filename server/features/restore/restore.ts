// Puts a restored database right. Much of what it says is waiting has since been run, answered or revoked.
import { count } from "../../../shared/text/count.ts";
import type { Parts } from "../../core/conversations/parts.ts";
import { holdQueue } from "../../core/conversations/queue-hold.ts";
import { discard, dismissWorker, endTurn } from "../../core/conversations/turn-end.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { leaderLives, retireProcessTree } from "../../platform/processes/process-tree.ts";
import type { Store } from "../../platform/store/store.ts";
import {
  clearRestored,
  isAfresh,
  isRestored,
  keepRecord,
  readRecord,
  recordedWorkers,
  recordOf,
} from "./record.ts";
import { describeRemovals, keepOnlyStanding, type Removal } from "./standing.ts";

export interface Restore {
  /** Once conversations exist, and before anything runs or is served. Gives what was done, if it was restored. */
  settle(parts: Parts): string[];
}

const RESTORED = "The relay was restored from a copy.";
const MID_TURN = "the copy was made during this turn, which may have gone on";
const NO_RECORD =
  "This home folder has no record of what was revoked after the copy was made, so nobody is let in by it. " +
  "If nothing was, `beckon restore --keep-access FILE` keeps it all.";
const LATER_DEVICES = "A device that signed in after the copy was made needs a new `beckon link`.";
const AFRESH =
  "The database was missing or empty, so this one is new. `beckon restore FILE` brings back a copy of the old one.";
const WORKER_GRACE_MS = 4000;
/** For a clock that is behind. It is more than a relay announces in years. */
const CURSOR_GAP = 1e9;

/** Before anything else reads the store. */
export async function beginRestore(home: Home, store: Store): Promise<Restore> {
  const removals = isRestored(home, store) ? store.commit(() => removeStale(home, store)) : undefined;
  if (isAfresh(home, store)) log(AFRESH);
  await endUnknownWorkers(home, store);
  return {
    settle(parts) {
      const report = removals ? store.commit(() => settle(home, parts, removals)) : [];
      for (const line of report) log(line);
      keepRecord(home, store);
      return report;
    },
  };
}

function removeStale(home: Home, store: Store): Removal[] {
  // The copy's processes are not signalled: it may have come from a relay that is still running them.
  store.run("DELETE FROM workers");
  store.run("UPDATE tool_log SET process_tree = NULL");
  store.run("DELETE FROM credentials WHERE NOT listed");
  for (const table of ["sign_in_links", "pairing_links", "alerts", "pushes"])
    store.run(`DELETE FROM ${table}`);
  store.run("DELETE FROM tidings WHERE told_at IS NULL");
  store.run("DELETE FROM watches WHERE peer_id IS NULL AND body ->> 'askId' NOT NULL");
  // A later message may have claimed them.
  store.run("UPDATE uploads SET claimed = 1");
  // By the clock, so that no two restores of one copy use the same numbers. Each device then takes a snapshot.
  store.run(
    "UPDATE sqlite_sequence SET seq = iif(?1 > seq, ?1, seq + ?2) WHERE name = 'events'",
    Date.now() * 1000,
    CURSOR_GAP,
  );

  // A schedule that still stands has fired for all the times that are past.
  store.run(
    `UPDATE schedules SET next_at = next_at + ((?1 - next_at) / (every_minutes * 60000) + 1) * every_minutes * 60000
     WHERE every_minutes NOT NULL AND next_at <= ?1`,
    Date.now(),
  );
  return [...keepOnlyStanding(store, readRecord(home, store)?.standing ?? {}), ...endAutopilot(store)];
}

/** The owner may have left it since, and no record says. */
function endAutopilot(store: Store): Removal[] {
  return store.all<Removal>(
    `UPDATE conversations SET mode = 'agent' WHERE mode = 'autopilot'
     RETURNING 'Changed from Autopilot to Agent mode' AS heading, title AS name, id AS conversationId`,
  );
}

/** Those that a replaced database knew would work on, with nobody to ask and nobody to stop them. */
async function endUnknownWorkers(home: Home, store: Store): Promise<void> {
  const known = recordOf(store).workers.map(({ mark }) => mark);
  const unknown = recordedWorkers(home).filter((tree) => !known.includes(tree.mark) && leaderLives(tree));
  if (unknown.length > 0) log(`Ending ${count(unknown.length, "agent")} that this database does not know.`);
  await Promise.all(unknown.map((tree) => retireProcessTree(tree, WORKER_GRACE_MS)));
}

function settle(home: Home, parts: Parts, removals: Removal[]): string[] {
  const { store, cards, events, queue } = parts;
  const openCards = cards.countOpen();
  const touched = store.all<{ id: string; title: string }>(
    `SELECT id, title FROM conversations WHERE id IN (
       SELECT conversation_id FROM turns WHERE outcome IS NULL
       UNION SELECT conversation_id FROM items WHERE running
       UNION SELECT conversation_id FROM prompts WHERE state IN ('queued', 'steering')
       UNION SELECT conversation_id FROM requests WHERE state != 'done'
       UNION SELECT value FROM json_each(?))`,
    JSON.stringify(removals.map(({ conversationId }) => conversationId)),
  );
  for (const { id } of touched) {
    settleConversation(
      parts,
      id,
      removals.filter(({ conversationId }) => conversationId === id),
    );
  }
  // None of this is news to push.
  store.run("INSERT OR REPLACE INTO meta VALUES ('push_cursor', ?)", String(events.latest()));
  clearRestored(home, store);

  const held = touched
    .filter(({ id }) => queue.count(id, "queued") > 0)
    .map(({ title }) => JSON.stringify(title));
  return [
    RESTORED,
    ...(held.length > 0 ? [`Held until you let them go on: ${held.join(", ")}.`] : []),
    ...(openCards > 0 ? [`Closed ${count(openCards, "card")} that may have been answered since.`] : []),
    ...describeRemovals(removals),
    readRecord(home, store) ? LATER_DEVICES : NO_RECORD,
  ];
}

function settleConversation(parts: Parts, id: string, removals: Removal[]): void {
  const { store, table, cards, queue, turns, transcript } = parts;
  const unfinished = "SELECT id FROM requests WHERE conversation_id = ? AND state != 'done'";
  for (const request of store.all<{ id: string }>(unfinished, id)) cards.close(request.id, RESTORED);
  const turn = turns.running(id);
  if (turn) endTurn(parts, turn, { outcome: "interrupted", error: MID_TURN });
  dismissWorker(parts, id);
  // The relay's own prompts are not shown, so the owner could not tell that they had run.
  for (const prompt of queue.waiting(id)) if (prompt.delivery === "first") discard(parts, prompt, "stopped");
  table.update(id, { paused_until: null });
  holdQueue(parts, id, "restored");

  const sentences = [
    `${RESTORED} Whatever happened here after it was made is not shown.`,
    ...(queue.count(id, "queued") > 0 ? ["What is queued may have run already, so it waits for you."] : []),
    ...describeRemovals(removals),
  ];
  transcript.notice(id, "warning", sentences.join(" "));
}
