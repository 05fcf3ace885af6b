// Puts a push's card among those that the app draws from its cache, so that a tap on the notification waits for nothing.
import type { Card } from "../../shared/cards/cards.ts";
import type { PushedCard } from "../../shared/sync/push.ts";
import { type Cache, createCache } from "../relay/cache.ts";
import { addressOf, createClient } from "../relay/client.ts";
import { createStorage } from "../relay/storage.ts";

const caches = new Map<string | undefined, Cache>();

function cacheOf(machineId: string | undefined): Cache {
  const cache = caches.get(machineId) ?? createCache(createStorage(addressOf(machineId).storageKey));
  caches.set(machineId, cache);
  return cache;
}

/**
 * The cache's place in the log stays where it was, so the app's next connection replays whatever became of the card.
 * A cache that is past the card's opening already knows better than the push.
 */
export async function cacheCard(pushed: PushedCard): Promise<void> {
  const { cursor, machineId } = pushed;
  if (cursor === undefined) return;
  const card = pushed.whole ?? (await fetchOpenCard(pushed));
  if (!card) return;
  await cacheOf(machineId).changeCards((overview) =>
    overview.cursor < cursor ? [...without(overview.cards, card.id), card] : overview.cards,
  );
}

/** For a card that is known to have closed. */
export function uncacheCard({ id, machineId }: PushedCard): Promise<void> {
  return cacheOf(machineId).changeCards(({ cards }) => without(cards, id));
}

/** A push has just arrived, so the relay is more likely in reach now than when the owner looks. */
async function fetchOpenCard({ id, machineId }: PushedCard): Promise<Card | undefined> {
  const client = createClient(addressOf(machineId).basePath);
  const card = await client.request("GET /api/cards/:id", { params: { id }, query: { detail: "first" } });
  return "status" in card ? undefined : card;
}

function without(cards: Card[], id: string): Card[] {
  return cards.filter((card) => card.id !== id);
}
