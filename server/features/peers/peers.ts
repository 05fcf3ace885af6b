import { hostname } from "node:os";
import * as z from "zod";
import { levels, type Peer, type PeerHealth } from "../../../shared/features/peers.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import { createHook } from "../../platform/hook.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { callPeer, SHORT_TIMEOUT_MS } from "./client.ts";
import { createPairing, type Identity } from "./pairing.ts";
import { createPeerTable, type PeerRow } from "./peer-table.ts";
import { peerRoutes } from "./routes.ts";

export interface PeersOptions {
  store: Store;
  events: EventLog;
  config: ConfigFile;
  credentials: Credentials;
  cards: Cards;
  relayId: string;
  origin(): string;
}

export type Peers = ReturnType<typeof openPeers>;

const helloSchema = z.object({ version: z.string().max(100), level: z.enum(levels) });

export function createPeers(options: PeersOptions) {
  const peers = openPeers(options);
  return { ...peers, routes: peerRoutes(peers, options) };
}

function openPeers({ store, events, config, credentials, relayId, origin }: PeersOptions) {
  const table = createPeerTable(store);
  const unpairing = createHook<[peer: PeerRow]>();
  const health = new Map<string, PeerHealth>();
  const identity = (): Identity => ({ id: relayId, name: config.current().name ?? hostname() });
  const changed = (): void => events.announce({ type: "changed", topic: "peers" });

  async function probe(peer: PeerRow): Promise<PeerHealth> {
    try {
      return {
        online: true,
        ...(await callPeer(peer, { path: "/peer/hello", answer: helloSchema, timeoutMs: SHORT_TIMEOUT_MS })),
      };
    } catch (error) {
      return { ...health.get(peer.id), online: false, problem: messageOf(error) };
    }
  }

  return {
    table,
    identity,
    /** The listener runs inside the transaction, while the peer is still stored. */
    onUnpairing: unpairing.add,
    pairing: createPairing({ store, table, credentials, identity, origin, changed }),
    /** The peer that was issued this credential. */
    requireByCredential(credentialId: string): PeerRow {
      const peer = table.findByCredential(credentialId);
      if (!peer) throw new Refusal("forbidden", "This pairing is not complete. Try again in a moment.");
      return peer;
    },
    /** Asks a peer for its version and level, and remembers the result. Never rejects. */
    async check(peer: PeerRow): Promise<PeerHealth> {
      const found = await probe(peer);
      health.set(peer.id, found);
      return found;
    },
    describe: ({ id, name, url, level }: PeerRow): Peer => ({
      id,
      name,
      url: url ?? undefined,
      level: level ?? undefined,
      health: url ? health.get(id) : undefined,
    }),
    save(peer: PeerRow): void {
      store.commit(() => {
        table.save(peer);
        changed();
      });
    },
    remove(peer: PeerRow): void {
      store.commit(() => {
        unpairing.run(peer);
        if (peer.credential_id) credentials.revoke(peer.credential_id);
        table.remove(peer.id);
        changed();
      });
      health.delete(peer.id);
    },
  };
}
