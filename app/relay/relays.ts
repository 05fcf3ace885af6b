// Every relay that the app shows: the one that serves it, and through that one each peer that has granted `devices`.
import { computed, signal } from "@preact/signals";
import type { Machine } from "../../shared/features/peers.ts";
import { HOME_RELAY } from "./client.ts";
import { createRelay, type Relay } from "./relay.ts";

/** The home relay's draft that lists the peers for which this device has stored something. */
export const STORED_PEERS = "peers";

export const homeRelay = createRelay(HOME_RELAY);

/** The home relay comes first. `peer-relays.ts` adds the others. */
export const relays = signal([homeRelay]);

/** Every peer that the home relay can reach, with or without the grant. */
export const machines = computed(() => homeRelay.overview.machines.value?.others ?? []);

/** Those that can be asked something. */
export const awakeRelays = computed(() => relays.value.filter((relay) => !isAsleep(relay)));

export const latestFirst = computed(() =>
  fromEach(({ overview }) => overview.latestFirst.value).sort((a, b) =>
    a.activityAt < b.activityAt ? 1 : -1,
  ),
);

/** Oldest first. */
export const openCards = computed(() =>
  fromEach(({ overview }) => overview.cards.value).sort(
    (a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt),
  ),
);

/** This also counts the cards that cannot be answered here. */
export const openCount = computed(() => openCards.value.length + machines.value.flatMap(cardsOnlyOn).length);

/** The code for peers is loaded only once this is true. */
export const hasPeers = computed(() => Boolean(machines.value[0] ?? homeRelay.drafts.read(STORED_PEERS)));

/** The cards that the home relay has heard of, less those that this device got before the machine fell asleep. */
export function cardsOnlyOn({ cards }: Machine): Machine["cards"] {
  return cards.filter(({ id }) => !openCards.value.some((card) => card.id === id));
}

export function fromEach<T>(pick: (relay: Relay) => T[]): T[] {
  return relays.value.flatMap(pick);
}

/** Ids are unique across machines, so an address need not name one. An unknown id counts as the home relay's. */
export function relayOf(conversationId: string): Relay {
  const holdsIt = ({ overview, outbox }: Relay): boolean =>
    overview.conversations.value.has(conversationId) ||
    [...overview.cards.value, ...outbox.entries.value].some((each) => each.conversationId === conversationId);
  return (relays.value[1] && relays.value.find(holdsIt)) || homeRelay;
}

/** The name of a relay's machine, if the app shows several. */
export function machineName(relay: Relay): string | undefined {
  if (!relays.value[1]) return undefined;
  return machineOf(relay)?.name ?? homeRelay.overview.machines.value?.name;
}

/** While the home relay cannot be reached, nothing is known of its peers. */
export function isAsleep(relay: Relay): boolean {
  return machineOf(relay)?.state === "asleep" && homeRelay.connection.value === "live";
}

export function machineOf({ machineId }: Relay): Machine | undefined {
  return machines.value.find(({ id }) => id === machineId);
}
