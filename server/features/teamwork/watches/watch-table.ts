import type { EventLog } from "../../../platform/store/event-log.ts";
import type { Store } from "../../../platform/store/store.ts";
import type { EventType } from "./feed-schema.ts";
import type { QuietHours } from "./quiet-hours.ts";

export interface Watch {
  id: string;
  watcher: string;
  /** Left out for this relay. */
  peerId?: string;
  /** How far it has read the watched relay's log. */
  cursor: number;
  createdAt: number;
  /** Set on a hidden watch, which waits only for the answer to this ask. */
  askId?: string;
  sessions: string[] | "all";
  /** The sessions' titles when the watch began. The owner's list needs them for sessions on a peer. */
  titles: Record<string, string>;
  exclude?: string[];
  events: EventType[];
  once?: boolean;
  match?: string;
  stalledMinutes?: number;
  heartbeatMinutes?: number;
  digestMinutes?: number;
  quietHours?: QuietHours;
  /** When the watched sessions began to work, or when the last heartbeat was. Left out while they are idle. */
  busyAt?: number;
  /** When its peer stopped answering. Left out while the link works. */
  lostAt?: number;
}

export type WatchTable = ReturnType<typeof createWatchTable>;

interface WatchRow {
  id: string;
  watcher: string;
  peer_id: string | null;
  cursor: number;
  body: string;
}

export function createWatchTable(store: Store, events: EventLog) {
  const select = (where: string, value: string | null): Watch[] =>
    store.all<WatchRow>(`SELECT * FROM watches WHERE ${where} ORDER BY rowid`, value).map(watchOf);

  const change = events.listWriter("teamwork");

  return {
    add: ({ id, watcher, peerId, cursor, ...body }: Watch): void =>
      change("INSERT INTO watches VALUES (?, ?, ?, ?, ?)", id, watcher, peerId, cursor, JSON.stringify(body)),
    find: (id: string): Watch | undefined => select("id = ?", id)[0],
    /** A conversation's watches, without the hidden ones. */
    of: (watcher: string): Watch[] => select("watcher = ?", watcher).filter(({ askId }) => !askId),
    /** Every watch on a peer, or on this relay if `peerId` is undefined. */
    on: (peerId: string | undefined): Watch[] => select("peer_id IS ?", peerId ?? null),
    save({ id, watcher: _watcher, peerId: _peerId, cursor, ...body }: Watch): void {
      const sql = "UPDATE watches SET cursor = ?1, body = ?2 WHERE id = ?3 AND (cursor, body) != (?1, ?2)";
      store.run(sql, cursor, JSON.stringify(body), id);
    },
    move: (id: string, watcher: string): void =>
      store.commit(() => {
        store.run(
          "UPDATE OR IGNORE pending_notices SET watcher = ? WHERE watch_id = ? AND told_at IS NULL",
          watcher,
          id,
        );
        change("UPDATE watches SET watcher = ? WHERE id = ?", watcher, id);
      }),
    /** Removes a watch. Its pending notices are still sent. */
    end: (id: string): void => change("DELETE FROM watches WHERE id = ?", id),
    /** Removes a watch and its pending notices. */
    cancel: (id: string): void =>
      store.commit(() => {
        store.run("DELETE FROM pending_notices WHERE watch_id = ? AND told_at IS NULL", id);
        change("DELETE FROM watches WHERE id = ?", id);
      }),
    /** Removes a conversation's watches, including the hidden ones. */
    cancelAllOf: (watcher: string): void => change("DELETE FROM watches WHERE watcher = ?", watcher),
  };
}

function watchOf({ id, watcher, peer_id, cursor, body }: WatchRow): Watch {
  return { id, watcher, peerId: peer_id ?? undefined, cursor, ...JSON.parse(body) };
}
