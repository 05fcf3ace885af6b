// The last state that this device saw, from which the app draws before the relay has answered.
import type { DBSchema } from "idb";
import type { AgentFacts } from "../../shared/agents/agent.ts";
import type { Card } from "../../shared/cards/cards.ts";
import type { ItemPage } from "../../shared/conversations/items.ts";
import type { ConversationPage } from "../../shared/conversations/listing.ts";
import { database } from "./database.ts";

/** Raise it when a cached shape changes. Everything cached is then dropped and fetched again. */
const CACHE_VERSION = 1;
const KEPT_TRANSCRIPTS = 30;

/** How far into which event log some state reaches. */
export interface Place {
  log: string;
  cursor: number;
}

export interface CachedOverview extends ConversationPage, Place {
  cards: Card[];
}

export interface CachedTranscript extends ItemPage, Place {
  facts: AgentFacts;
}

interface CacheSchema extends DBSchema {
  overview: { key: "latest"; value: CachedOverview };
  transcripts: { key: string; value: CachedTranscript & { savedAt: number }; indexes: { savedAt: number } };
}

const open = database<CacheSchema>("beckon-cache", CACHE_VERSION, (db) => {
  for (const name of [...db.objectStoreNames]) db.deleteObjectStore(name);
  db.createObjectStore("overview");
  db.createObjectStore("transcripts").createIndex("savedAt", "savedAt");
});

/** A cache that cannot be read is as good as an empty one. */
function miss(error: unknown): undefined {
  console.warn("Beckon could not read its cache.", error);
  return undefined;
}

export function loadOverview(): Promise<CachedOverview | undefined> {
  return open()
    .then((db) => db.get("overview", "latest"))
    .catch(miss);
}

export async function saveOverview(overview: CachedOverview): Promise<void> {
  await (await open()).put("overview", overview, "latest");
}

export function loadTranscript(conversationId: string): Promise<CachedTranscript | undefined> {
  return open()
    .then((db) => db.get("transcripts", conversationId))
    .catch(miss);
}

export async function saveTranscript(conversationId: string, transcript: CachedTranscript): Promise<void> {
  const db = await open();
  await db.put("transcripts", { ...transcript, savedAt: Date.now() }, conversationId);
  const oldestFirst = await db.getAllKeysFromIndex("transcripts", "savedAt");
  await Promise.all(oldestFirst.slice(0, -KEPT_TRANSCRIPTS).map(dropTranscript));
}

export async function dropTranscript(conversationId: string): Promise<void> {
  await (await open()).delete("transcripts", conversationId);
}

/** A device that was away has not heard which conversations were deleted, so it keeps only those it knows of. */
export async function keepOnlyTranscripts(conversationIds: string[]): Promise<void> {
  const cached = await (await open()).getAllKeys("transcripts");
  await Promise.all(cached.filter((id) => !conversationIds.includes(id)).map(dropTranscript));
}

export async function clearCache(): Promise<void> {
  const db = await open();
  await Promise.all([db.clear("overview"), db.clear("transcripts")]);
}
