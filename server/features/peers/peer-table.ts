import type { Level } from "../../../shared/features/peers.ts";
import { startOf } from "../../../shared/text/clip.ts";
import type { Store } from "../../platform/store/store.ts";

export interface PeerRow {
  id: string;
  name: string;
  url: string | null;
  key: string | null;
  credential_id: string | null;
  level: Level | null;
}

export type PeerTable = ReturnType<typeof createPeerTable>;

/** What `relay_tool` calls this relay. */
export const THIS_RELAY = "this";
const NAME_CHARACTERS = 60;

export function createPeerTable(store: Store) {
  const all = (): PeerRow[] => store.all("SELECT * FROM peers ORDER BY name");
  const find = (id: string): PeerRow | undefined => store.get("SELECT * FROM peers WHERE id = ?", id);

  function freeName(wanted: string): string {
    const taken = [THIS_RELAY, ...all().map(({ name }) => name.toLowerCase())];
    let name = wanted;
    for (let number = 2; taken.includes(name.toLowerCase()); number += 1) name = `${wanted}-${number}`;
    return name;
  }

  return {
    all,
    find,
    /** The peers that this relay can call. The others can only call it. */
    reachable: (): PeerRow[] => all().filter(({ url }) => url),
    findByCredential: (credentialId: string): PeerRow | undefined =>
      store.get("SELECT * FROM peers WHERE credential_id = ?", credentialId),
    /** The peer with this id, added under a free name if it is new. */
    findOrAdd: (id: string, name: string): PeerRow =>
      find(id) ??
      store.one(
        "INSERT INTO peers (id, name) VALUES (?, ?) RETURNING *",
        id,
        freeName(asName(name) || "relay"),
      ),
    save({ id, name, url, key, credential_id, level }: PeerRow): void {
      const sql = "UPDATE peers SET name = ?, url = ?, key = ?, credential_id = ?, level = ? WHERE id = ?";
      store.run(sql, name, url, key, credential_id, level, id);
      // The history names a peer's devices after this credential.
      store.run(
        "UPDATE credentials SET name = ? WHERE id = (SELECT credential_id FROM devices_here WHERE peer_id = ?)",
        ...[name, id],
      );
    },
    remove: (id: string): void => void store.run("DELETE FROM peers WHERE id = ?", id),
  };
}

/** Makes a name one word, so that it can follow an `@`: "Build box" becomes "Build-box". */
export function asName(typed: string): string {
  const words = typed.normalize("NFKC").match(/[\p{L}\p{M}\p{N}_]+(?:\.[\p{L}\p{M}\p{N}_]+)*/gu) ?? [];
  return startOf(words.join("-"), NAME_CHARACTERS);
}
