// Pairing, from both ends: one relay makes a link, and the other uses it.
import * as z from "zod";
import { type Level, levels } from "../../../shared/features/peers.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { type Credentials, newKey } from "../../platform/auth/credentials.ts";
import { hashSecret, newSecret } from "../../platform/auth/secrets.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";
import { callPeer, checkedOrigin, PeerFailure } from "./client.ts";
import type { DeviceGrants } from "./device-grants.ts";
import type { PeerRow, PeerTable } from "./peer-table.ts";

const LINK_LIFETIME_MS = 10 * 60_000;

const identitySchema = z.object({ id: z.string().regex(/^[\w-]{1,64}$/), name: z.string().max(200) });
const keySchema = z.string().regex(/^[\w-]{1,200}$/);
export type Identity = z.infer<typeof identitySchema>;

export const pairRequestSchema = identitySchema.extend({
  secret: z.string().max(200),
  /** How to call the relay that sends this request, if the pairing goes both ways. */
  back: z.object({ url: z.string().max(2000), key: keySchema, devicesKey: keySchema.optional() }).optional(),
});
const pairResponseSchema = identitySchema.extend({
  key: keySchema,
  level: z.enum(levels),
  devicesKey: keySchema.optional(),
  /** The relay that made the link held no pairing with this one, so any that is stored here has ended. */
  isNew: z.boolean().optional(),
  /** A relay from before the `devices` grant ignores that key. */
  tookDevicesKey: z.boolean().optional(),
});

/** What one relay lets the other do. */
export interface Offer {
  level: Level;
  devices: boolean;
}

/** The keys for one direction. */
type WayIn = { credentialId: string; level: Level; devicesKey?: string };
type WayOut = { url: string; key: string; devicesKey?: string };

interface PairingOptions {
  store: Store;
  table: PeerTable;
  credentials: Credentials;
  identity(): Identity;
  origin(): string;
  grants: DeviceGrants;
  /** Runs inside the transaction that stores a pairing. */
  paired(peerId: string): void;
  remove(peer: PeerRow): void;
}

export function createPairing(options: PairingOptions) {
  const { store, table, credentials, grants, identity, origin } = options;

  /** Stores a pairing. Pairing again replaces the keys for the directions that it covers, and keeps the other. */
  function record(other: Identity, wayIn: WayIn | undefined, wayOut: WayOut | undefined): PeerRow {
    const known = table.findOrAdd(other.id, other.name);
    if (known.credential_id && wayIn) credentials.revoke(known.credential_id);
    const peer = {
      ...known,
      ...(wayIn && { credential_id: wayIn.credentialId, level: wayIn.level }),
      ...(wayOut && { url: wayOut.url, key: wayOut.key }),
    };
    table.save(peer);
    if (wayIn) grants.setHere(peer, wayIn.devicesKey);
    if (wayOut) grants.setThere(peer.id, wayOut.devicesKey);
    options.paired(peer.id);
    return peer;
  }

  return {
    makeLink({ level, devices }: Offer): { id: string; url: string; expiresAt: string } {
      const secret = newSecret(24);
      const expiresAt = Date.now() + LINK_LIFETIME_MS;
      store.commit(() => {
        store.run("DELETE FROM pairing_links WHERE expires_at <= ?", Date.now());
        store.run(
          "INSERT INTO pairing_links VALUES (?, ?, ?, ?)",
          hashSecret(secret),
          level,
          expiresAt,
          devices,
        );
      });
      return { id: hashSecret(secret), url: `${origin()}/pair#${secret}`, expiresAt: iso(expiresAt) };
    },
    isLinkValid: (id: string): boolean =>
      Boolean(
        store.get("SELECT 1 FROM pairing_links WHERE secret_hash = ? AND expires_at > ?", id, Date.now()),
      ),
    /** Undefined if the link is wrong, used or too old. */
    accept: ({
      secret,
      back,
      ...other
    }: z.infer<typeof pairRequestSchema>): z.infer<typeof pairResponseSchema> | undefined =>
      store.commit(() => {
        const sql = "DELETE FROM pairing_links WHERE secret_hash = ? AND expires_at > ? RETURNING *";
        const link = store.get<{ level: Level; devices: number }>(sql, hashSecret(secret), Date.now());
        if (!link) return undefined;
        if (other.id === identity().id) {
          throw new Refusal("invalid_input", "This link was made here. Paste it on the other relay.");
        }
        const theirs = credentials.issue("peer", other.name);
        const granted = { level: link.level, devicesKey: link.devices ? newKey() : undefined };
        const isNew = !table.find(other.id);
        record(
          other,
          { ...granted, credentialId: theirs.id },
          back && { ...back, url: checkedOrigin(back.url) },
        );
        return { ...identity(), ...granted, key: theirs.secret, isNew, tookDevicesKey: true };
      }),
    async join(link: string, offer: Offer | undefined): Promise<PeerRow> {
      const address = /https?:\/\/[^\s"'<>]+/i.exec(link)?.[0] ?? "";
      const secret = /\/pair#([\w-]+)/.exec(address)?.[1];
      const url = checkedOrigin(secret ? address : "");
      const theirs = offer && { ...offer, ...credentials.issue("peer", url) };
      // This key opens nothing until the pairing is stored, so a crash cannot leave a grant that no screen shows.
      const devicesKey = offer?.devices ? newKey() : undefined;
      const back = theirs && { url: origin(), key: theirs.secret, devicesKey };
      try {
        const other = await callPeer(
          { name: "The other relay", url, key: null },
          { path: "/peer/pair", body: { ...identity(), secret, back }, answer: pairResponseSchema },
        );
        const wayIn = theirs && {
          credentialId: theirs.id,
          level: theirs.level,
          devicesKey: other.tookDevicesKey ? devicesKey : undefined,
        };
        return store.commit(() => {
          const ended = other.isNew && table.find(other.id);
          if (ended) options.remove(ended);
          return record(other, wayIn, { url, key: other.key, devicesKey: other.devicesKey });
        });
      } catch (error) {
        if (theirs) credentials.revoke(theirs.id);
        throw error instanceof PeerFailure ? new Refusal("conflict", error.message) : error;
      }
    },
  };
}
