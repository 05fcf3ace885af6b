// What every screen knows of the relay: its conversations and its open cards.
import { batch, computed, signal } from "@preact/signals";
import type { Card, SettledCard } from "../../shared/cards/cards.ts";
import type { Conversation } from "../../shared/conversations/conversations.ts";
import { cursorAfter, isBefore } from "../../shared/conversations/listing.ts";
import type { RelayEvent } from "../../shared/sync/events.ts";
import { inBackground } from "./background.ts";
import { type CachedOverview, dropTranscript, type Place, saveOverview } from "./cache.ts";
import { cardsWithDrafts, dropSpentDraft } from "./card-drafts.ts";
import { clearDrafts, MESSAGE_DRAFT } from "./drafts.ts";

/** Anything that a screen fetches when it is shown, and fetches again when it has changed. */
export type Topic = (RelayEvent & { type: "changed" })["topic"] | "history";

/** The cache is written at every change, and read before anything is drawn. */
const CACHED_CONVERSATIONS = 200;

/** False until the cache or the relay has supplied an overview. */
export const known = signal(false);
export const conversations = signal<ReadonlyMap<string, Conversation>>(new Map());
export const latestFirst = computed(() =>
  [...conversations.value.values()].sort((a, b) => (a.activityAt < b.activityAt ? 1 : -1)),
);
/** Where the next page of conversations begins, if there is one. */
export const nextPage = signal<string | undefined>(undefined);
/** Oldest first. */
export const cards = signal<Card[]>([]);
export const revisions = signal<Partial<Record<Topic, number>>>({});

let place: Place | undefined;
/** An answer's reply can overtake a snapshot that still lists its card. */
const settledIds = new Set<string>();

export function currentPlace(): Place | undefined {
  return place;
}

/** Replaces the whole overview. `undefined` forgets it. */
export function replaceOverview(overview: CachedOverview | undefined): void {
  place = overview && { log: overview.log, cursor: overview.cursor };
  batch(() => {
    conversations.value = new Map(overview?.conversations.map((each) => [each.id, each]));
    nextPage.value = overview?.nextCursor;
    cards.value = overview?.cards.filter((card) => !settledIds.has(card.id)) ?? [];
    known.value = overview !== undefined;
  });
  if (overview) closedCardsWithDrafts().forEach(dropSpentDraft);
}

export function closedCardsWithDrafts(): string[] {
  const open = cards.value.map(({ id }) => id);
  return cardsWithDrafts().filter((id) => !open.includes(id));
}

export function applyEvents(events: RelayEvent[], cursor: number): void {
  place = place && { log: place.log, cursor };
  batch(() => events.forEach(applyEvent));
}

function applyEvent(event: RelayEvent): void {
  switch (event.type) {
    case "conversation":
      conversations.value = new Map(conversations.value).set(event.conversation.id, event.conversation);
      break;
    case "conversation_deleted":
      forgetConversation(event.conversationId);
      break;
    case "card_opened":
      if (settledIds.has(event.card.id)) break;
      cards.value = [...cards.value.filter((card) => card.id !== event.card.id), event.card];
      break;
    case "card_settled":
      removeCard(event.card);
      markChanged("history");
      break;
    case "changed":
      markChanged(event.topic);
      break;
  }
}

function markChanged(topic: Topic): void {
  revisions.value = { ...revisions.value, [topic]: (revisions.value[topic] ?? 0) + 1 };
}

export function removeCard({ id }: SettledCard): void {
  settledIds.add(id);
  cards.value = cards.value.filter((card) => card.id !== id);
  dropSpentDraft(id);
}

/** For the device that deleted it. On any other, what the owner was writing stays, to be shown. */
export function removeConversation(id: string): void {
  forgetConversation(id);
  clearDrafts(MESSAGE_DRAFT + id);
}

function forgetConversation(id: string): void {
  conversations.value = new Map([...conversations.value].filter(([key]) => key !== id));
  cards.value = cards.value.filter((card) => card.conversationId !== id);
  inBackground("clear a deleted transcript", dropTranscript(id));
}

/** Takes in fetched conversations. One that is known already is kept, since events keep it fresher. */
export function learnConversations(fetched: Conversation[]): void {
  conversations.value = new Map([...fetched.map((each) => [each.id, each] as const), ...conversations.value]);
}

export function cacheOverview(): void {
  if (!place) return;
  const all = latestFirst.value;
  const last = all.length > CACHED_CONVERSATIONS ? all[CACHED_CONVERSATIONS - 1] : undefined;
  const overview = {
    ...place,
    conversations: all.filter(({ openCards }, index) => index < CACHED_CONVERSATIONS || openCards > 0),
    nextCursor: last && isBefore(nextPage.value, last) ? cursorAfter(last) : nextPage.value,
    cards: cards.value,
  };
  inBackground("cache the conversations", saveOverview(overview));
}
