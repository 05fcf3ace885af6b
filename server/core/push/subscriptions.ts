import type { PushPreferences } from "../../../shared/sync/push.ts";
import type { Store } from "../../platform/store/store.ts";

export interface Subscription extends PushPreferences {
  deviceId: string;
  endpoint: string;
  keys: { p256dh: string; auth: string };
  /** Where this device opens the app. */
  origin: string;
  gone: boolean;
  problem?: string;
}

export type Subscriptions = ReturnType<typeof createSubscriptions>;

type Health = Pick<Subscription, "gone" | "problem">;

interface Row {
  device_id: string;
  endpoint: string;
  keys: string;
  origin: string;
  topics: string;
  hide_text: number;
  gone: number;
  problem: string | null;
}

export function createSubscriptions(store: Store) {
  return {
    find: (deviceId: string): Subscription | undefined =>
      store.all<Row>("SELECT * FROM push_subscriptions WHERE device_id = ?", deviceId).map(subscriptionOf)[0],
    active: (): Subscription[] =>
      store.all<Row>("SELECT * FROM push_subscriptions WHERE NOT gone").map(subscriptionOf),
    /** Keeps `gone` and `problem` unless the endpoint has changed. */
    save(subscription: Omit<Subscription, keyof Health>): void {
      const { deviceId, endpoint, keys, origin, topics, hideText } = subscription;
      store.commit(() => {
        // A browser that has signed in again is a new device with the same endpoint.
        store.run("DELETE FROM push_subscriptions WHERE endpoint = ? AND device_id != ?", endpoint, deviceId);
        store.run(
          `INSERT INTO push_subscriptions (device_id, endpoint, keys, origin, topics, hide_text) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT (device_id) DO UPDATE SET
             gone = gone AND endpoint = excluded.endpoint, problem = iif(endpoint = excluded.endpoint, problem, NULL),
             endpoint = excluded.endpoint, keys = excluded.keys, origin = excluded.origin,
             topics = excluded.topics, hide_text = excluded.hide_text`,
          ...[deviceId, endpoint, JSON.stringify(keys), origin, JSON.stringify(topics), hideText],
        );
      });
    },
    remove: (deviceId: string): void =>
      void store.run("DELETE FROM push_subscriptions WHERE device_id = ?", deviceId),
    /** Returns true if anything changed. */
    setHealth: ({ endpoint }: Subscription, { gone, problem }: Health): boolean =>
      store.run(
        "UPDATE push_subscriptions SET gone = ?1, problem = ?2 WHERE endpoint = ?3 AND (gone != ?1 OR problem IS NOT ?2)",
        ...[gone, problem, endpoint],
      ) > 0,
  };
}

function subscriptionOf(row: Row): Subscription {
  return {
    deviceId: row.device_id,
    endpoint: row.endpoint,
    keys: JSON.parse(row.keys),
    origin: row.origin,
    topics: JSON.parse(row.topics),
    hideText: row.hide_text === 1,
    gone: row.gone === 1,
    problem: row.problem ?? undefined,
  };
}
