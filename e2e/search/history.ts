// Writes a long past straight into a relay's database, which the API would take minutes to make.
import { Database } from "bun:sqlite";
import { join } from "node:path";

export interface Past {
  id?: string;
  title: string;
  cwd?: string;
  group?: string;
  creator?: string;
  failed?: boolean;
  unread?: boolean;
  /** The owner's and the agent's by turns. */
  messages?: Iterable<string>;
}

/** Oldest first. A device sees them only from its next snapshot on, so sign it in afterwards. */
export function writePast(home: string, conversations: Iterable<Past>): void {
  using db = new Database(join(home, "beckon.db"));
  db.run("PRAGMA busy_timeout = 5000");
  const conversation = db.query(
    `INSERT INTO conversations (id, title, titled, provider, cwd, mode, group_name, creator, failed, unread,
       created_at, activity_at) VALUES (?1, ?2, 1, 'puppet', ?3, 'agent', ?4, ?5, ?6, ?7, ?8, ?8)`,
  );
  const item = db.query(
    "INSERT INTO items (id, conversation_id, kind, running, created_at, details, text) VALUES (?, ?, ?, 0, ?, ?, ?)",
  );
  let time = Date.now() - 3 * 3600_000;
  db.transaction(() => {
    for (const { id = crypto.randomUUID(), title, cwd = home, messages = [], ...more } of conversations) {
      const { group = null, creator = null, failed = false, unread = false } = more;
      time += 1000;
      conversation.run(id, title, cwd, group, creator, failed, unread, time);
      let isOwners = true;
      for (const text of messages) {
        const [kind, details] = isOwners ? ["user", '{"status":"sent"}'] : ["agent", "{}"];
        item.run(Bun.randomUUIDv7(), id, kind, time, details, text);
        isOwners = !isOwners;
      }
    }
  }).immediate();
}

export function numbered<T>(count: number, make: (number: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index + 1));
}
