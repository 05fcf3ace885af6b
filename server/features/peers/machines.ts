// What this relay last heard from each peer that it can reach, and how its devices are shown that.
import type { Machine, Machines, PeerCard, PeerCards, PeerHealth } from "../../../shared/features/peers.ts";
import { logged } from "../../platform/config/log.ts";
import { VERSION } from "../../platform/config/version.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import { migrations } from "../../platform/store/migrations.ts";
import type { Store } from "../../platform/store/store.ts";
import type { DeviceGrants } from "./device-grants.ts";
import type { Identity } from "./pairing.ts";
import type { PeerRow, PeerTable } from "./peer-table.ts";

export interface Report {
  health: PeerHealth;
  /** Of its database. A relay from before `/peer/follow` does not say. */
  format?: number;
  cards: PeerCard[];
  /** May be more than `cards` lists. */
  openCards: number;
}

interface MachinesOptions {
  store: Store;
  events: EventLog;
  table: PeerTable;
  grants: DeviceGrants;
  identity(): Identity;
}

export type MachineReports = ReturnType<typeof createMachines>;

/** Each `machines` event replaces the last, so they are filed under this in place of a conversation, and only one is kept. */
const EVENT_KEY = "machines";

export function createMachines({ store, events, table, grants, identity }: MachinesOptions) {
  let announced: Machines | undefined;

  function reportOf(peerId: string): Report | undefined {
    const row = store.get<{ body: string }>("SELECT body FROM peer_reports WHERE peer_id = ?", peerId);
    return row && JSON.parse(row.body);
  }

  function machineOf({ id, name, url }: PeerRow): Machine {
    const { health, format, cards = [] } = reportOf(id) ?? {};
    const devices = grants.keyThere(id) !== undefined;
    const isSameVersion = health?.version === VERSION && format === migrations.length;
    const awake = isSameVersion ? "online" : "other_version";
    const state = health?.online ? awake : "asleep";
    return { id, name, url: url ?? "", devices, state, cards: devices && state === "online" ? [] : cards };
  }

  const current = (): Machines => ({ name: identity().name, others: table.reachable().map(machineOf) });

  /** Undefined unless there is a peer to show. */
  function shown(): Machines | undefined {
    return table.reachable().length > 0 ? current() : undefined;
  }

  /** Tells the devices, if there is anything new. */
  function announce(): void {
    const machines = shown();
    if (Bun.deepEquals(machines, announced)) return;
    store.commit(() => {
      events.forget(EVENT_KEY);
      events.announce({ type: "machines", machines: machines ?? current() }, EVENT_KEY);
      store.afterCommit(() => {
        announced = machines;
      });
    }, "lazy");
  }

  return {
    reportOf,
    shown,
    announce,
    save(peerId: string, report: Report): void {
      const before = reportOf(peerId);
      if (Bun.deepEquals(before, report)) return;
      store.commit(() => {
        store.run("INSERT OR REPLACE INTO peer_reports VALUES (?, ?)", peerId, JSON.stringify(report));
        if (!Bun.deepEquals(before?.health, report.health))
          events.announce({ type: "changed", topic: "peers" });
        announce();
      }, "lazy");
    },
    countOpenCards: (): number =>
      store.one<{ count: number }>("SELECT total(body ->> 'openCards') AS count FROM peer_reports").count,
    cards: (): PeerCards[] =>
      table.reachable().map(({ id, name, url }) => {
        const { health, cards = [] } = reportOf(id) ?? {};
        return { name, url: url ?? "", cards, problem: health?.problem };
      }),
    start(): void {
      // This relay's name or version may have changed while it was stopped.
      logged("announcing the machines", announce)();
      events.listen(({ relay }) => {
        if (relay.some(({ event }) => event.type === "changed" && event.topic === "settings")) announce();
      });
    },
  };
}
