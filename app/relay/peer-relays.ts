// Keeps a relay object for each peer that has granted `devices`, and clears up after one that no longer does.
import { effect, signal } from "@preact/signals";
import type { Machine } from "../../shared/features/peers.ts";
import { inBackground } from "./background.ts";
import { peerAddress } from "./client.ts";
import { MESSAGE_DRAFT, unsentText } from "./drafts.ts";
import { createRelay, type Relay } from "./relay.ts";
import { homeRelay, machines, relays, STORED_PEERS } from "./relays.ts";

/** A peer refuses its old key for a moment while it is paired again. */
const RETRY_REFUSED_MS = 2000;

export interface PeerRelay {
  id: string;
  name: string;
  relay: Relay;
}

/** The peers that are not shown, for want of the grant or of the same version, and for which this device holds something unsent. */
export const hiddenPeers = signal<PeerRelay[]>([]);

const opened = new Map<string, Promise<Relay>>();

/** Resolves once the peers that are known now have been read from this device. */
export function followPeers(): Promise<void> {
  let updating = Promise.resolve();
  effect(() => {
    void [machines.value, homeRelay.connection.value, homeRelay.overview.known.value];
    updating = updating.then(update).catch(reportError);
  });
  return updating;
}

async function update(): Promise<void> {
  const granted = machines.value.filter(({ devices }) => devices);
  const names = { ...storedNames(), ...Object.fromEntries(granted.map(({ id, name }) => [id, name])) };
  storeNames(names);
  const peers = await Promise.all(
    Object.entries(names).map(async ([id, name]) => ({ id, name, relay: await open(id) })),
  );

  const shown: Relay[] = [];
  const hidden: PeerRelay[] = [];
  for (const peer of peers) {
    const machine = grantOf(peer.id);
    const isShown = machine && machine.state !== "other_version";
    if (isShown && hiddenPeers.value.some(({ id }) => id === peer.id)) await retryForbidden(peer.relay);
    if (machine) follow(peer.relay, machine);
    else peer.relay.signedOut.value = true;
    if (isShown) shown.push(peer.relay);
    // A device that is signed out knows of no machine, and keeps what waits until it signs in again.
    if (isShown || !homeRelay.overview.known.value) continue;
    if (unsentOn(peer.relay).length > 0) hidden.push(peer);
    else if (!machine) inBackground("clear what it kept of a machine", forgetPeer(peer));
  }
  relays.value = [homeRelay, ...shown];
  hiddenPeers.value = hidden;
}

/** Browsers slow down every socket of a page whose sockets keep failing, so none is tried that cannot work. */
function follow(relay: Relay, { state }: Machine): void {
  const home = homeRelay.connection.value;
  relay.markSignedIn();
  if (home === "live" && state === "online") relay.live.resume();
  else relay.live.pause(home === "live" ? "offline" : home);
}

/** What left just after the grant was revoked was refused. Pairing again sends it, like what had not left. */
async function retryForbidden({ outbox }: Relay): Promise<void> {
  for (const { id, refusal } of outbox.entries.value) {
    if (refusal?.code === "forbidden") await outbox.retry(id);
  }
}

function open(id: string): Promise<Relay> {
  const opening = opened.get(id) ?? start(id);
  opened.set(id, opening);
  return opening;
}

async function start(id: string): Promise<Relay> {
  const relay = createRelay(peerAddress(id));
  relay.live.pause("connecting");
  await relay.start();
  relay.signedOut.subscribe((isRefused) => {
    if (isRefused) setTimeout(() => grantOf(id) && relay.markSignedIn(), RETRY_REFUSED_MS);
  });
  return relay;
}

function grantOf(id: string): Machine | undefined {
  return machines.value.find((machine) => machine.id === id && machine.devices);
}

/** What the owner wrote, chose or attached for a machine, and that it does not have. */
export function unsentOn({ outbox, drafts, uploads }: Relay): string[] {
  return [
    ...outbox
      .entriesOf("answer")
      .map(({ question, answer }) => [question, ...(answer.choices ?? []), answer.text].join(" ").trim()),
    ...outbox.entriesOf("message").map(({ message }) => message.text),
    ...drafts.cardIds().map((id) => unsentText(drafts.card(id))),
    ...drafts
      .keys(MESSAGE_DRAFT)
      .flatMap((key) => drafts.read<{ text?: string } | { text: string }[]>(key) ?? [])
      .map(({ text = "" }) => text),
    ...uploads.all.value.map(({ file }) => `[${file.name}]`),
  ].filter(Boolean);
}

export async function forgetPeer({ id, relay }: Omit<PeerRelay, "name">): Promise<void> {
  await relay.clearUnsent();
  // The reader's places name files and what was searched for.
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(relay.storage.key)) sessionStorage.removeItem(key);
  }
  const { [id]: _, ...others } = storedNames();
  storeNames(others);
  hiddenPeers.value = hiddenPeers.value.filter((each) => each.id !== id);
}

export async function forgetAllPeers(): Promise<void> {
  await Promise.all([...opened].map(async ([id, relay]) => forgetPeer({ id, relay: await relay })));
}

function storedNames(): Record<string, string> {
  return homeRelay.drafts.read(STORED_PEERS) ?? {};
}

function storeNames(names: Record<string, string>): void {
  homeRelay.drafts.write(STORED_PEERS, Object.keys(names).length > 0 ? names : undefined);
}
