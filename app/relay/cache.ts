// The last state that this device saw, from which the app draws before the relay has answered.
import type { DBSchema } from "idb";
import type { AgentFacts } from "../../shared/agents/agent.ts";
import type { Card } from "../../shared/cards/cards.ts";
import type { ItemPage } from "../../shared/conversations/items.ts";
import type { ConversationPage } from "../../shared/conversations/listing.ts";
import type { Machines } from "../../shared/features/peers.ts";
import { inTime, type RelayStorage } from "./storage.ts";

/** Raise it when a cached shape changes. Everything cached is then dropped and fetched again. */
const CACHE_VERSION = 1;
const KEPT_TRANSCRIPTS = 30;

/** The id of a relay's event log, and the last event of it that some state includes. */
export interface LogPosition {
  log: string;
  cursor: number;
}

export interface CachedOverview extends ConversationPage, LogPosition {
  cards: Card[];
  machines?: Machines;
}

export interface CachedTranscript extends ItemPage, LogPosition {
  facts: AgentFacts;
}

interface CacheSchema extends DBSchema {
  overview: { key: "latest"; value: CachedOverview };
  transcripts: { key: string; value: CachedTranscript & { savedAt: number }; indexes: { savedAt: number } };
}

export type Cache = ReturnType<typeof createCache>;

export function createCache(storage: RelayStorage) {
  const open = storage.database<CacheSchema>("cache", CACHE_VERSION, (db) => {
    for (const name of [...db.objectStoreNames]) db.deleteObjectStore(name);
    db.createObjectStore("overview");
    db.createObjectStore("transcripts").createIndex("savedAt", "savedAt");
  });

  function loadOverview(): Promise<CachedOverview | undefined> {
    return open()
      .then((db) => inTime(db.get("overview", "latest")))
      .catch(miss);
  }

  async function saveOverview(overview: CachedOverview): Promise<void> {
    await (await open()).put("overview", overview, "latest");
  }

  /** Does nothing on a device that has no overview, such as one that was signed out. */
  async function changeCards(change: (overview: CachedOverview) => Card[]): Promise<void> {
    const { store } = (await open()).transaction("overview", "readwrite");
    const overview = await inTime(store.get("latest"));
    if (overview) await store.put({ ...overview, cards: change(overview) }, "latest");
  }

  function loadTranscript(conversationId: string): Promise<CachedTranscript | undefined> {
    return open()
      .then((db) => db.get("transcripts", conversationId))
      .catch(miss);
  }

  async function saveTranscript(conversationId: string, transcript: CachedTranscript): Promise<void> {
    const db = await open();
    await db.put("transcripts", { ...transcript, savedAt: Date.now() }, conversationId);
    const oldestFirst = await db.getAllKeysFromIndex("transcripts", "savedAt");
    await Promise.all(oldestFirst.slice(0, -KEPT_TRANSCRIPTS).map(dropTranscript));
  }

  async function dropTranscript(conversationId: string): Promise<void> {
    await (await open()).delete("transcripts", conversationId);
  }

  /** A snapshot does not say which conversations were deleted, so every transcript that it does not list is dropped. */
  async function keepOnlyTranscripts(conversationIds: string[]): Promise<void> {
    const cached = await (await open()).getAllKeys("transcripts");
    await Promise.all(cached.filter((id) => !conversationIds.includes(id)).map(dropTranscript));
  }

  async function clear(): Promise<void> {
    const db = await open();
    await Promise.all([db.clear("overview"), db.clear("transcripts")]);
  }

  return {
    loadOverview,
    saveOverview,
    changeCards,
    loadTranscript,
    saveTranscript,
    dropTranscript,
    keepOnlyTranscripts,
    clear,
  };
}

/** A cache that cannot be read counts as empty. */
function miss(error: unknown): undefined {
  console.warn("Beckon could not read its cache.", error);
  return undefined;
}
