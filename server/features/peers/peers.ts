import { hostname } from "node:os";
import type { Peer, PeerHealth } from "../../../shared/features/peers.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { PushPassing } from "../../core/push/outgoing.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import { createHook } from "../../platform/hook.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import { createDeviceGrants } from "./device-grants.ts";
import { createFarewells } from "./farewells.ts";
import { createFollowing } from "./following.ts";
import { createMachines } from "./machines.ts";
import { createPairing, type Identity } from "./pairing.ts";
import { passRoutes } from "./pass-routes.ts";
import { createPeerPushes } from "./peer-pushes.ts";
import { createPeerTable, type PeerRow } from "./peer-table.ts";
import { peerRoutes } from "./routes.ts";

export interface PeersOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  config: ConfigFile;
  credentials: Credentials;
  cards: Cards;
  pushes: PushPassing;
  relayId: string;
  origin(): string;
}

export type Peers = ReturnType<typeof openPeers>;

export function createPeers(options: PeersOptions) {
  const peers = openPeers(options);
  return { ...peers, routes: peerRoutes(peers, options).use(passRoutes(peers, options)) };
}

function openPeers({ store, events, alarms, config, credentials, pushes, relayId, origin }: PeersOptions) {
  const stopped = new AbortController();
  const table = createPeerTable(store);
  const grants = createDeviceGrants(store, credentials);
  const farewells = createFarewells(store, alarms, stopped.signal);
  const peerPushes = createPeerPushes(store, grants, pushes);
  const unpairing = createHook<[peer: PeerRow]>();
  const identity = (): Identity => ({ id: relayId, name: config.current().name ?? hostname() });
  const machines = createMachines({ store, events, table, grants, identity });
  const following = createFollowing({ store, table, grants, machines, peerPushes, relayId, changed, remove });

  function changed(): void {
    events.announce({ type: "changed", topic: "peers" });
    store.beforeCommit("machines", machines.announce);
    store.afterCommit(following.sync, "following");
  }

  function remove(peer: PeerRow): void {
    store.commit(() => {
      unpairing.run(peer);
      grants.setHere(peer, undefined);
      grants.setThere(peer.id, undefined);
      if (peer.credential_id) credentials.revoke(peer.credential_id);
      table.remove(peer.id);
      changed();
    });
  }

  function paired(peerId: string): void {
    farewells.cancel(peerId);
    changed();
  }

  return {
    table,
    grants,
    machines,
    following,
    peerPushes,
    identity,
    /** The listener runs inside the transaction, while the peer is still stored. */
    onUnpairing: unpairing.add,
    pairing: createPairing({ store, table, credentials, grants, identity, origin, paired, remove }),
    /** The peer that was issued this credential. */
    requireByCredential(credentialId: string): PeerRow {
      const peer = table.findByCredential(credentialId);
      if (!peer) throw new Refusal("forbidden", "This pairing is not complete. Try again in a moment.");
      return peer;
    },
    /** Asks a peer for its version and level now. Never rejects. */
    async check({ id }: PeerRow): Promise<PeerHealth> {
      await following.askNow(id);
      return machines.reportOf(id)?.health ?? { online: false };
    },
    describe: ({ id, name, url, level }: PeerRow): Peer => ({
      id,
      name,
      url: url ?? undefined,
      level: level ?? undefined,
      devicesHere: grants.credentialHere(id) !== undefined,
      devicesThere: grants.keyThere(id) !== undefined,
      health: machines.reportOf(id)?.health,
    }),
    save(peer: PeerRow): void {
      store.commit(() => {
        table.save(peer);
        changed();
      });
    },
    /** Forgets a peer that knows of it already. */
    remove,
    /** Forgets a peer, and tells it so. */
    unpair(peer: PeerRow): void {
      store.commit(() => {
        remove(peer);
        farewells.add(peer);
      });
    },
    start(): void {
      machines.start();
      following.sync();
      farewells.start();
    },
    stop(): void {
      stopped.abort();
      following.stop();
    },
  };
}
