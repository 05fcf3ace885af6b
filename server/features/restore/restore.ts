// Repairs a restored database. Much of what it lists as pending may have been run, answered or revoked since
// the backup was made.
import { count } from "../../../shared/text/count.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { leaderLives, retireProcessTree } from "../../platform/processes/process-tree.ts";
import { REPLACED_AT_KEY } from "../../platform/store/database.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { skipPastRuns } from "../schedules/timing.ts";
import { describeRemovals, type Removal, removeRevoked } from "./access-rows.ts";
import {
  clearRestored,
  isNewInUsedHome,
  isRestored,
  keepRecordCurrent,
  readRecord,
  recordedWorkers,
  recordOf,
} from "./record.ts";

interface Core {
  events: EventLog;
  cards: Cards;
  conversations: Conversations;
}

const RESTORED = "The relay was restored from a copy.";
const NO_RECORD =
  "This home folder has no record of what was revoked after the copy was made, so nobody is let in by it. " +
  "If nothing was, `beckon restore --keep-access FILE` keeps it all.";
const LATER_DEVICES = "A device that signed in after the copy was made needs a new `beckon link`.";
const NEW_DATABASE =
  "The database was missing or empty, so this one is new. `beckon restore FILE` brings back a copy of the old one.";
const WORKER_GRACE_MS = 4000;
/** Added to the event cursor if the clock is behind it. It is more events than a relay writes in years. */
const CURSOR_GAP = 1e9;

/** Call this before anything else reads the store. */
export async function beginRestore(home: Home, store: Store) {
  const removals = isRestored(home, store) ? store.commit(() => removeStale(home, store)) : undefined;
  const isNew = isNewInUsedHome(home, store);
  if (isNew) log(NEW_DATABASE);
  if (removals || isNew)
    store.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", REPLACED_AT_KEY, String(Date.now()));
  await endUnknownWorkers(home, store);
  return {
    /**
     * Call this once conversations exist, and before anything runs or is served. Returns a report of the
     * repairs, which is empty unless the database was restored.
     */
    settle(core: Core): string[] {
      const report = removals ? store.commit(() => settle(home, store, core, removals)) : [];
      for (const line of report) log(line);
      keepRecordCurrent(home, store);
      return report;
    },
  };
}

function removeStale(home: Home, store: Store): Removal[] {
  // Forget the backup's processes without killing them, since another relay may still be running them.
  store.run("DELETE FROM workers");
  store.run("UPDATE tool_log SET process_tree = NULL");
  store.run("DELETE FROM credentials WHERE NOT listed");
  for (const table of ["sign_in_links", "pairing_links", "alerts", "pushes", "peer_pushes"])
    store.run(`DELETE FROM ${table}`);
  store.run("DELETE FROM pending_notices WHERE told_at IS NULL");
  store.run("DELETE FROM watches WHERE peer_id IS NULL AND body ->> 'askId' NOT NULL");
  store.run("UPDATE projects SET mode = 'agent' WHERE mode = 'autopilot'");
  store.run(
    "UPDATE schedules SET fresh = json_set(fresh, '$.mode', 'agent') WHERE fresh ->> 'mode' = 'autopilot'",
  );
  // An undo that the backup caught halfway has finished since, and may have been undone in turn.
  store.run(
    "UPDATE checkpoints SET state = 'failed', ended_at = ? WHERE state = 'open' AND kind IN ('undo', 'discard')",
    Date.now(),
  );
  // A message sent after the backup may use these uploads, so they must not be cleaned up as unclaimed.
  store.run("UPDATE uploads SET claimed = 1");
  // Move the event cursor forward to the clock's time, so that two restores of one backup never reuse
  // numbers. Every device then finds its cursor too old, and takes a snapshot.
  store.run(
    "UPDATE sqlite_sequence SET seq = iif(?1 > seq, ?1, seq + ?2) WHERE name = 'events'",
    Date.now() * 1000,
    CURSOR_GAP,
  );

  skipPastRuns(store, Date.now());
  return removeRevoked(store, readRecord(home, store)?.standing ?? {});
}

/**
 * Ends workers that only the replaced database knew. They would keep working, and nobody could answer or stop
 * them.
 */
async function endUnknownWorkers(home: Home, store: Store): Promise<void> {
  const known = recordOf(store).workers.map(({ mark }) => mark);
  const unknown = recordedWorkers(home).filter((tree) => !known.includes(tree.mark) && leaderLives(tree));
  if (unknown.length > 0) log(`Ending ${count(unknown.length, "agent")} that this database does not know.`);
  await Promise.all(unknown.map((tree) => retireProcessTree(tree, WORKER_GRACE_MS)));
}

function settle(
  home: Home,
  store: Store,
  { events, cards, conversations }: Core,
  removals: Removal[],
): string[] {
  const openCards = cards.countOpen();
  const notes = new Map<string, string[]>();
  for (const [id, own] of Map.groupBy(removals, ({ conversationId }) => conversationId)) {
    if (id !== null) notes.set(id, describeRemovals(own));
  }
  const { held, narrowed } = conversations.settleRestored(RESTORED, notes);
  // Skip the events written above, so that they cause no notifications.
  store.run("INSERT OR REPLACE INTO meta VALUES ('push_cursor', ?)", String(events.latest()));
  clearRestored(home, store);

  return [
    RESTORED,
    ...held,
    ...(openCards > 0 ? [`Closed ${count(openCards, "card")} that may have been answered since.`] : []),
    ...describeRemovals(removals),
    ...narrowed,
    readRecord(home, store) ? LATER_DEVICES : NO_RECORD,
  ];
}
