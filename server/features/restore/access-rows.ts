// The rows that grant access or trigger work. After a restore, such a row is kept only if the restore record
// shows that it still existed, unchanged.
import type { Store } from "../../platform/store/store.ts";

interface AccessTable {
  table: string;
  /** A SQL expression that identifies a row. If its value has changed since the backup, the row is removed. */
  key: string;
  /** A SQL expression for the row's name in the report. */
  name: string;
  heading: string;
  /** The column with the id of the conversation that gets a notice of the removal. */
  noticeIn?: string;
  /** A SQL condition for the rows that grant something. The others always stay. */
  grantsIf?: string;
  /** A SQL condition under which a row is removed even though it is unchanged. */
  alsoRemoveIf?: string;
}

const CONVERSATION = "(SELECT title FROM conversations WHERE id = conversation_id)";
const PEER = "(SELECT name FROM peers WHERE peers.id = peer_id)";

/** The order matters, because deleting a row may cascade to later tables. */
const ACCESS_TABLES: AccessTable[] = [
  {
    table: "peers",
    key: "json_array(id, level, credential_id, key NOT NULL)",
    name: "name",
    heading: "Unpaired",
  },
  {
    table: "devices_here",
    key: "credential_id",
    name: PEER,
    heading: "No longer controlled from the devices of",
  },
  { table: "devices_there", key: "id", name: PEER, heading: "Your devices no longer control" },
  { table: "credentials", key: "id", name: "name", heading: "Signed out or revoked" },
  {
    table: "push_subscriptions",
    key: "json_array(device_id, hide_text)",
    name: "(SELECT name FROM credentials WHERE id = device_id)",
    heading: "Notifications turned off",
  },
  { table: "grants", key: "id", name: "covers", heading: "No longer allowed", noticeIn: "conversation_id" },
  { table: "trusted_projects", key: "id", name: "path", heading: "No longer trusted" },
  {
    table: "rules",
    key: "json_array(id, project, pattern, effect)",
    name: "pattern",
    heading: "Rules removed",
    grantsIf: "effect = 'allow'",
  },
  {
    table: "projects",
    key: "json_array(path, commands)",
    name: "path",
    heading: "Commands ask again in",
    grantsIf: "commands != 'ask'",
  },
  {
    table: "unlocks",
    key: "json_array(conversation_id, peer_id)",
    name: CONVERSATION,
    heading: "Must ask again before using a paired relay",
  },
  {
    table: "previews",
    key: "json_array(id, expires_at)",
    name: "label",
    heading: "Previews closed",
    noticeIn: "conversation_id",
  },
  {
    table: "schedules",
    // The mode is in the key. Otherwise a schedule could change files in a conversation that the owner has
    // since switched to Ask or Plan.
    key: "json_array(id, (SELECT mode IN ('ask', 'plan') FROM conversations WHERE id = conversation_id))",
    name: "coalesce(title, substr(text, 1, 80))",
    heading: "Schedules ended",
    noticeIn: "conversation_id",
    alsoRemoveIf: "cron IS NULL AND every_minutes IS NULL AND first_at <= unixepoch() * 1000",
  },
  {
    table: "watches",
    key: "json_array(id, watcher)",
    name: "(SELECT title FROM conversations WHERE id = watcher)",
    heading: "Watches ended",
    noticeIn: "watcher",
    // A restored watch would report old events again. One that waits for a card on a paired relay has
    // reported nothing yet, so it may stay.
    alsoRemoveIf: "peer_id IS NULL OR body ->> 'askId' IS NULL",
  },
];

/** The keys of each table's rows. */
type AccessKeys = Record<string, string[]>;

/** A database of an older format has only some of the tables. */
export function readAccessKeys(store: Store): AccessKeys {
  const tables = store.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  const read = (key: string, from: string): string[] =>
    store.all<{ value: string }>(`SELECT ${key} AS value FROM ${from}`).map(({ value }) => value);
  const present = ACCESS_TABLES.filter(({ table }) => tables.some(({ name }) => name === table));
  const keys = Object.fromEntries(present.map(({ table, key }) => [table, read(key, table)]));
  return keys.schedules ? { ...keys, pausedSchedules: read("id", "schedules WHERE next_at IS NULL") } : keys;
}

export interface Removal {
  heading: string;
  name: string;
  conversationId: string | null;
}

export function removeRevoked(store: Store, recorded: AccessKeys): Removal[] {
  const removals = ACCESS_TABLES.flatMap(
    ({ table, key, name, heading, noticeIn = "NULL", grantsIf = "1", alsoRemoveIf = "0" }) =>
      store
        .all<Omit<Removal, "heading">>(
          `DELETE FROM ${table} WHERE ((${grantsIf}) AND ${key} NOT IN (SELECT value FROM json_each(?))) OR (${alsoRemoveIf})
         RETURNING ${name} AS name, ${noticeIn} AS conversationId`,
          JSON.stringify(recorded[table] ?? []),
        )
        .map((row) => ({ ...row, heading })),
  );
  store.run(
    "DELETE FROM credentials WHERE role = 'peer' AND NOT EXISTS (SELECT 1 FROM peers WHERE credential_id = credentials.id)",
  );
  store.run(
    "DELETE FROM credentials WHERE role = 'peer_devices' AND id NOT IN (SELECT credential_id FROM devices_here)",
  );
  // A deny rule made since the backup may have narrowed an allow rule that is in it.
  store.run(
    `INSERT OR REPLACE INTO rules (id, project, pattern, effect, uses, created_at)
     SELECT value ->> 0, value ->> 1, value ->> 2, 'deny', coalesce(uses, 0), coalesce(created_at, ?)
     FROM json_each(?) AS recorded LEFT JOIN rules ON rules.id = value ->> 0 WHERE value ->> 3 = 'deny'`,
    ...[Date.now(), JSON.stringify(recorded.rules ?? [])],
  );
  store.run(
    "UPDATE schedules SET next_at = NULL WHERE id IN (SELECT value FROM json_each(?))",
    JSON.stringify(recorded.pausedSchedules ?? []),
  );
  return removals;
}

/** Returns one line for each table. */
export function describeRemovals(removals: Removal[]): string[] {
  return [...Map.groupBy(removals, ({ heading }) => heading)].map(
    ([heading, rows]) => `${heading}: ${rows.map(({ name }) => JSON.stringify(name)).join(", ")}.`,
  );
}
