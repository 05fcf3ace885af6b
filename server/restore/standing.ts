// The rows that let someone in or set something off. A restored copy keeps only those that still stood.
import type { Store } from "../store/store.ts";

interface Kind {
  table: string;
  /** SQL for what must be unchanged. */
  key: string;
  /** SQL for what the owner knows a row by. */
  name: string;
  heading: string;
}

const CONVERSATION = "(SELECT title FROM conversations WHERE id = conversation_id)";

/** In this order: removing a row may take later ones along. */
const KINDS: Kind[] = [
  {
    table: "peers",
    key: "json_array(id, level, credential_id, key NOT NULL)",
    name: "name",
    heading: "Unpaired",
  },
  { table: "credentials", key: "id", name: "name", heading: "Signed out or revoked" },
  {
    table: "push_subscriptions",
    key: "json_array(device_id, hide_text)",
    name: "(SELECT name FROM credentials WHERE id = device_id)",
    heading: "Notifications turned off",
  },
  { table: "grants", key: "id", name: "covers", heading: "No longer allowed" },
  {
    table: "unlocks",
    key: "json_array(conversation_id, peer_id)",
    name: CONVERSATION,
    heading: "Must ask again before using a paired relay",
  },
  { table: "previews", key: "json_array(id, expires_at)", name: "label", heading: "Previews closed" },
  { table: "schedules", key: "id", name: "coalesce(title, substr(text, 1, 80))", heading: "Schedules ended" },
  {
    table: "watches",
    key: "json_array(id, watcher)",
    name: "(SELECT title FROM conversations WHERE id = watcher)",
    heading: "Watches ended",
  },
];

/** The keys of each table's rows. */
export type Standing = Record<string, string[]>;

/** A database of an older format has only some of the tables. */
export function readStanding(store: Store): Standing {
  const tables = store.all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  return Object.fromEntries(
    KINDS.filter(({ table }) => tables.some(({ name }) => name === table)).map(({ table, key }) => [
      table,
      store.all<{ value: string }>(`SELECT ${key} AS value FROM ${table}`).map(({ value }) => value),
    ]),
  );
}

/** Gives a line for each kind of which anything was removed. */
export function keepOnlyStanding(store: Store, standing: Standing): string[] {
  const lines = KINDS.flatMap(({ table, key, name, heading }) => {
    const removed = store.all<{ name: string }>(
      `DELETE FROM ${table} WHERE ${key} NOT IN (SELECT value FROM json_each(?)) RETURNING ${name} AS name`,
      JSON.stringify(standing[table] ?? []),
    );
    return removed.length > 0
      ? `${heading}: ${removed.map((row) => JSON.stringify(row.name)).join(", ")}`
      : [];
  });
  store.run(
    "DELETE FROM credentials WHERE role = 'peer' AND NOT EXISTS (SELECT 1 FROM peers WHERE credential_id = credentials.id)",
  );
  return lines;
}
