// The `devices` grant, in both directions. Its keys are kept apart from the peer's row, which agents' tools read.
import type { Credentials } from "../../platform/auth/credentials.ts";
import { createHook } from "../../platform/hook.ts";
import type { Store } from "../../platform/store/store.ts";
import type { PeerRow } from "./peer-table.ts";

export type DeviceGrants = ReturnType<typeof createDeviceGrants>;

/** Call the setters inside a transaction that announces a change of peers. */
export function createDeviceGrants(store: Store, credentials: Credentials) {
  const endedThere = createHook<[peerId: string]>();

  /** The credential with which a peer's devices control this relay. */
  const credentialHere = (peerId: string): string | undefined =>
    store.get<{ id: string }>("SELECT credential_id AS id FROM devices_here WHERE peer_id = ?", peerId)?.id;

  return {
    credentialHere,
    allHere: (): { peerId: string; credentialId: string }[] =>
      store.all("SELECT peer_id AS peerId, credential_id AS credentialId FROM devices_here"),
    /** The key with which this relay's devices control a peer. */
    keyThere: (peerId: string): string | undefined =>
      store.get<{ key: string }>("SELECT key FROM devices_there WHERE peer_id = ?", peerId)?.key,
    /** The listener runs inside the transaction. */
    onEndedThere: endedThere.add,
    /** Replaces the key that a peer's devices use here, or with no key revokes the grant. */
    setHere({ id, name }: PeerRow, key: string | undefined): void {
      const old = credentialHere(id);
      const next = key && credentials.admit("peer_devices", name, key);
      // An update keeps the pushes that wait for the peer. They go with the row when its credential is revoked.
      const sql =
        "INSERT INTO devices_here VALUES (?1, ?2) ON CONFLICT (peer_id) DO UPDATE SET credential_id = ?2";
      if (next) store.run(sql, id, next);
      if (old) credentials.revoke(old);
    },
    /** Replaces the key that this relay's devices use on a peer, or with no key gives the grant up. */
    setThere(peerId: string, key: string | undefined): void {
      if (key) {
        store.run(
          "INSERT INTO devices_there (peer_id, id, key) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET id = ?2, key = ?3",
          ...[peerId, crypto.randomUUID(), key],
        );
      } else if (store.run("DELETE FROM devices_there WHERE peer_id = ?", peerId) > 0) endedThere.run(peerId);
    },
  };
}
