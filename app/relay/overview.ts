// What every screen knows of the relay: its conversations and its open cards.
import { batch, computed, signal } from "@preact/signals";
import type { Card, SettledCard } from "../../shared/cards/cards.ts";
import type { Conversation } from "../../shared/conversations/conversations.ts";
import { cursorAfter, isBefore } from "../../shared/conversations/listing.ts";
import type { Mode } from "../../shared/conversations/modes.ts";
import { sectionOf } from "../../shared/conversations/sections.ts";
import type { Machines } from "../../shared/features/peers.ts";
import type { RelayEvent } from "../../shared/sync/events.ts";
import { inBackground } from "./background.ts";
import type { Cache, CachedOverview, LogPosition } from "./cache.ts";
import { type Drafts, MESSAGE_DRAFT, SHIP_DRAFT, unsentText } from "./drafts.ts";

/** Anything that a screen fetches when it is shown, and fetches again when it has changed. */
export type Topic = (RelayEvent & { type: "changed" })["topic"] | "history" | `files:${string}`;

/** The cache is written at every change and read before anything is drawn, so it must stay small. */
const CACHED_CONVERSATIONS = 200;

export type Overview = ReturnType<typeof createOverview>;

export function createOverview({ cache, drafts }: { cache: Cache; drafts: Drafts }) {
  /** False until the cache or the relay has supplied an overview. */
  const known = signal(false);
  const conversations = signal<ReadonlyMap<string, Conversation>>(new Map());
  const latestFirst = computed(() =>
    [...conversations.value.values()].sort((a, b) => (a.activityAt < b.activityAt ? 1 : -1)),
  );
  /** Where the next page of conversations begins, if there is one. */
  const nextPage = signal<string | undefined>(undefined);
  /** The same for each filtered list whose first page has been fetched, by its filter. */
  const filteredPages = signal<Record<string, { next?: string }>>({});
  /** Oldest first. */
  const cards = signal<Card[]>([]);
  const machines = signal<Machines | undefined>(undefined);
  /** Counts the changes of each topic. */
  const revisions = signal<Partial<Record<Topic, number>>>({});

  let logPosition: LogPosition | undefined;
  /** The reply to an answer may arrive before a snapshot that still lists the card, which must not bring it back. */
  const settledIds = new Set<string>();

  function position(): LogPosition | undefined {
    return logPosition;
  }

  /** Replaces the whole overview. `undefined` forgets it. */
  function replace(overview: CachedOverview | undefined): void {
    logPosition = overview && { log: overview.log, cursor: overview.cursor };
    batch(() => {
      conversations.value = new Map(overview?.conversations.map((each) => [each.id, each]));
      nextPage.value = overview?.nextCursor;
      filteredPages.value = {};
      cards.value = overview?.cards.filter((card) => !settledIds.has(card.id)) ?? [];
      machines.value = overview?.machines;
      known.value = overview !== undefined;
    });
    if (overview) closedCardsWithDrafts().forEach(dropDraftUnlessUnsent);
  }

  function closedCardsWithDrafts(): string[] {
    const open = cards.value.map(({ id }) => id);
    return drafts.cardIds().filter((id) => !open.includes(id));
  }

  /** A closed card's draft is kept only if it holds text that was never sent. */
  function dropDraftUnlessUnsent(cardId: string): void {
    if (!unsentText(drafts.card(cardId))) drafts.writeCard(cardId, undefined);
  }

  function applyEvents(events: RelayEvent[], cursor: number): void {
    logPosition = logPosition && { log: logPosition.log, cursor };
    batch(() => events.forEach(applyEvent));
  }

  function applyEvent(event: RelayEvent): void {
    switch (event.type) {
      case "conversation":
        setConversation(event.conversation);
        break;
      case "conversation_deleted":
        forgetConversation(event.conversationId);
        break;
      case "card_opened":
        if (settledIds.has(event.card.id)) break;
        cards.value = [...cards.value.filter((card) => card.id !== event.card.id), event.card];
        break;
      case "card_changed":
        cards.value = cards.value.map((card) => (card.id === event.card.id ? event.card : card));
        break;
      case "card_settled":
        removeCard(event.card);
        markChanged("history");
        break;
      case "machines":
        machines.value = event.machines;
        break;
      case "files_changed":
        markChanged(`files:${event.conversationId}`);
        break;
      case "changed":
        markChanged(event.topic);
        break;
    }
  }

  function setConversation(conversation: Conversation): void {
    const { id, title } = conversation;
    conversations.value = new Map(conversations.value).set(id, conversation);
    const isOutdated = (card: Card): boolean =>
      card.conversationId === id && card.conversationTitle !== title;
    if (cards.value.some(isOutdated))
      cards.value = cards.value.map((card) =>
        isOutdated(card) ? { ...card, conversationTitle: title } : card,
      );
  }

  /** A reply may come before its event, and long before it if the socket has died. */
  function applyReply({ cursor, ...conversation }: Conversation & { cursor: number }): void {
    if (logPosition && cursor > logPosition.cursor) setConversation(conversation);
  }

  /** The same for the mode that a plan's answer chose. While its card is still listed, the event has not come. */
  function applyPlanReply({ id, conversationId }: SettledCard, mode: Mode): void {
    const conversation = conversations.value.get(conversationId);
    if (conversation && cards.value.some((card) => card.id === id))
      setConversation({ ...conversation, mode });
  }

  function markChanged(topic: Topic): void {
    revisions.value = { ...revisions.value, [topic]: (revisions.value[topic] ?? 0) + 1 };
  }

  function removeCard({ id }: SettledCard): void {
    settledIds.add(id);
    cards.value = cards.value.filter((card) => card.id !== id);
    dropDraftUnlessUnsent(id);
  }

  /** Called on the device that deleted it, and drops its drafts too. Other devices keep theirs, and show them as unsent. */
  function removeConversation(id: string): void {
    forgetConversation(id);
    drafts.clear(MESSAGE_DRAFT + id);
    drafts.clear(SHIP_DRAFT + id);
  }

  function forgetConversation(id: string): void {
    conversations.value = new Map([...conversations.value].filter(([key]) => key !== id));
    cards.value = cards.value.filter((card) => card.conversationId !== id);
    inBackground("clear a deleted transcript", cache.dropTranscript(id));
  }

  /** Adds conversations that a screen has fetched. One that is known already is kept, since events keep it fresher. */
  function addConversations(fetched: Conversation[]): void {
    conversations.value = new Map([
      ...fetched.map((each) => [each.id, each] as const),
      ...conversations.value,
    ]);
  }

  function saveToCache(): void {
    if (!logPosition) return;
    const all = latestFirst.value;
    const last = all.length > CACHED_CONVERSATIONS ? all[CACHED_CONVERSATIONS - 1] : undefined;
    const overview = {
      ...logPosition,
      conversations: all.filter(
        (each, index) =>
          index < CACHED_CONVERSATIONS || each.openCards > 0 || sectionOf(each, Date.now()) !== "earlier",
      ),
      nextCursor: last && isBefore(nextPage.value, last) ? cursorAfter(last) : nextPage.value,
      cards: cards.value,
      machines: machines.value,
    };
    inBackground("cache the conversations", cache.saveOverview(overview));
  }

  return {
    known,
    conversations,
    latestFirst,
    nextPage,
    filteredPages,
    cards,
    machines,
    revisions,
    position,
    replace,
    applyEvents,
    closedCardsWithDrafts,
    removeCard,
    removeConversation,
    addConversations,
    applyReply,
    applyPlanReply,
    saveToCache,
  };
}
