// Tells a relay that it was unpaired, however long it sleeps. If it cannot reach this one, it has no other way to learn.
import * as z from "zod";
import { backoff } from "../../../shared/backoff.ts";
import { log } from "../../platform/config/log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import { callPeer, PeerFailure } from "./client.ts";
import type { PeerRow } from "./peer-table.ts";

const KEPT_MS = 90 * 24 * 3600_000;
const retryDelay = backoff(500, 60_000);

type Farewell = Pick<PeerRow, "id" | "name" | "url" | "key">;

export function createFarewells(store: Store, alarms: Alarms, stopped: AbortSignal) {
  const cancel = (id: string): void => void store.run("DELETE FROM farewells WHERE id = ?", id);

  async function attempt(id: string, failures: number): Promise<void> {
    store.run("DELETE FROM farewells WHERE expires_at <= ?", Date.now());
    const farewell = store.get<Farewell>("SELECT * FROM farewells WHERE id = ?", id);
    if (!farewell) return;
    try {
      await callPeer(farewell, {
        path: "/peer/unpair",
        answer: z.unknown(),
        signal: stopped,
        keepalive: false,
      });
    } catch (error) {
      if (!(error instanceof PeerFailure)) throw error;
      if (error.kind !== "unauthorized") return schedule(id, failures + 1);
    }
    store.run("DELETE FROM farewells WHERE id = ? AND key = ?", id, farewell.key);
  }

  function schedule(id: string, failures: number): void {
    alarms.set(`farewell-${id}`, failures && Date.now() + retryDelay(failures - 1), () => {
      attempt(id, failures).catch(
        (error: unknown) => stopped.aborted || log("Could not tell a relay that it is unpaired", error),
      );
    });
  }

  return {
    add({ id, name, url, key }: Farewell): void {
      if (!url) return;
      store.run(
        "INSERT OR REPLACE INTO farewells VALUES (?, ?, ?, ?, ?)",
        id,
        name,
        url,
        key,
        Date.now() + KEPT_MS,
      );
      schedule(id, 0);
    },
    cancel,
    start(): void {
      for (const { id } of store.all<Farewell>("SELECT id FROM farewells")) schedule(id, 0);
    },
  };
}
