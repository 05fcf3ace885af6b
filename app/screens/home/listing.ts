// Which conversations a list shows. Events keep each one fresh; pages only say how far back the list reaches.

import { useEffect } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { type ConversationFilter, fitsFilter, isBefore } from "../../../shared/conversations/listing.ts";
import { inBackground } from "../../relay/background.ts";
import { isRefusal } from "../../relay/client.ts";
import { kept } from "../../relay/kept.ts";
import { perRelay, type Relay, useRelay } from "../../relay/relay.ts";

import { awakeRelays, latestFirst, relayOf } from "../../relay/relays.ts";

/** The filter that is applied to Home. */
export const homeFilter = perRelay((relay) => kept<ConversationFilter>(relay, "filter"));

/** By list, the time back to which the owner has asked to see it. */
const reaches = perRelay((relay) => kept<Record<string, number>>(relay, "reaches"));

/** The creators that are being fetched, or that turned out to be deleted. */
const askedFor = perRelay(() => new Set<string>());

/**
 * Leaves out conversations older than the pages fetched so far, such as one opened from a search, so that the
 * list has no gaps.
 */
export function listed(filter: ConversationFilter, nextCursor: string | undefined): Conversation[] {
  return latestFirst.value.filter((each) => fitsFilter(each, filter) && isBefore(nextCursor, each));
}

/** The relays' lists are shown as one, which is whole only as far back as the shortest of them reaches. */
export function nearestCursor(cursorOf: (relay: Relay) => string | undefined): string | undefined {
  return awakeRelays.value.map(cursorOf).sort((a, b) => timeOf(b) - timeOf(a))[0];
}

function timeOf(cursor = "0"): number {
  return Number.parseInt(cursor, 10);
}

/** Fetches a page into the overview, and returns where the next one begins. */
export async function fetchPage(
  relay: Relay,
  filter: ConversationFilter,
  cursor?: string,
): Promise<string | undefined> {
  const page = await relay.call("GET /api/conversations", { query: { ...filter, cursor } });
  relay.overview.addConversations(page.conversations);
  return page.nextCursor;
}

/**
 * Gives what "Show more" does. A reload or a new snapshot may drop the later pages, so this fetches them again, as far back
 * as the list had reached. `fetchNext` returns where the page after its own begins.
 */
export function useReach(
  list: string,
  next: string | undefined,
  fetchNext: () => Promise<string | undefined>,
): () => Promise<void> {
  const relay = useRelay();
  const reach = reaches(relay);
  const isLive = relay.connection.value === "live";
  useEffect(() => {
    if (isLive && next && timeOf(next) > (reach.value?.[list] ?? Infinity))
      inBackground("fetch a page", fetchNext());
  }, [list, next, isLive]);
  return async () => {
    const time = timeOf(await fetchNext());
    reach.value = { ...reach.value, [list]: time };
  };
}

/** Adds the creators that lie on later pages, and fetches those that this device does not know. */
export function withCreators(rows: Conversation[]): Conversation[] {
  const all = new Set(rows);
  for (const { id, parentId } of all) {
    if (!parentId) continue;
    const relay = relayOf(id);
    const creator = relay.overview.conversations.value.get(parentId);
    if (creator && !creator.archived) all.add(creator);
    if (!creator && !askedFor(relay).has(parentId))
      inBackground("fetch a conversation", fetchCreator(relay, parentId));
  }
  return [...all];
}

async function fetchCreator(relay: Relay, id: string): Promise<void> {
  askedFor(relay).add(id);
  try {
    relay.overview.addConversations([await relay.call("GET /api/conversations/:id", { params: { id } })]);
  } catch (error) {
    if (isRefusal(error, "not_found")) return;
    askedFor(relay).delete(id);
    throw error;
  }
  askedFor(relay).delete(id);
}
