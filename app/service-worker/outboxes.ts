// The outbox of each relay, as the pages have them too.
import { addressOf, createClient, peerAddress } from "../relay/client.ts";
import { createOutbox, type Outbox } from "../relay/outbox.ts";
import { createStorage } from "../relay/storage.ts";

const outboxes = new Map<string | undefined, Outbox>();

/** Without a `machineId`, the home relay's. */
export function outboxOf(machineId: string | undefined): Outbox {
  const { storageKey, basePath } = addressOf(machineId);
  const outbox =
    outboxes.get(machineId) ??
    createOutbox({ storage: createStorage(storageKey), client: createClient(basePath) });
  outboxes.set(machineId, outbox);
  return outbox;
}

/** A notification's button can fill the outbox of a peer that no page has heard of yet, so this asks no cache. */
export async function peersWithOutbox(): Promise<string[]> {
  const pattern = new RegExp(`^${peerAddress("(.+)").storageKey}-outbox$`);
  return (await indexedDB.databases()).flatMap(({ name = "" }) => pattern.exec(name)?.[1] ?? []);
}
