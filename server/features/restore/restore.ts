// Puts a restored database right. Much of what it says is waiting has since been run, answered or revoked.
import { count } from "../../../shared/text/count.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { leaderLives, retireProcessTree } from "../../platform/processes/process-tree.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { describeRemovals, removeRevoked, type Removal } from "./access-rows.ts";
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
/** For a clock that is behind. It is more than a relay announces in years. */
const CURSOR_GAP = 1e9;

/** Before anything else reads the store. */
export async function beginRestore(home: Home, store: Store) {
  const removals = isRestored(home, store) ? store.commit(() => removeStale(home, store)) : undefined;
  if (isNewInUsedHome(home, store)) log(NEW_DATABASE);
  await endUnknownWorkers(home, store);
  return {
    /** Once conversations exist, and before anything runs or is served. Gives what was done, if it was restored. */
    settle(core: Core): string[] {
      const report = removals ? store.commit(() => settle(home, store, core, removals)) : [];
      for (const line of report) log(line);
      keepRecordCurrent(home, store);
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
  store.run("DELETE FROM pending_notices WHERE told_at IS NULL");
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
  return removeRevoked(store, readRecord(home, store)?.standing ?? {});
}

/** Those that a replaced database knew would work on, with nobody to ask and nobody to stop them. */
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
  // Nothing that settling has announced should become a notification.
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
