// One conversation's transcript: drawn from the cache, then kept up to date by the relay.
import { batch, type ReadonlySignal, type Signal, signal } from "@preact/signals";
import type { AgentFacts } from "../../shared/agents/agent.ts";
import type { Item, ItemPage } from "../../shared/conversations/items.ts";
import type { TranscriptEvent } from "../../shared/sync/events.ts";
import { inBackground } from "./background.ts";
import { loadTranscript, type Place, saveTranscript } from "./cache.ts";
import { follow, type TranscriptFrame } from "./live.ts";
import { conversations } from "./overview.ts";
import { call } from "./session.ts";

const CACHED_ITEMS = 100;
const CACHE_EVERY_MS = 1000;

/** Each item is a signal of its own, so streamed text redraws that item and nothing else. */
export type LiveItem = ReadonlySignal<Item>;

export interface Transcript {
  state: ReadonlySignal<"loading" | "ready" | "missing">;
  /** Oldest first. Changes when an item is added or replaced, but not when text is appended. */
  items: ReadonlySignal<LiveItem[]>;
  hasOlder: ReadonlySignal<boolean>;
  /** Set while `items` begins with an excerpt: the position after which some are left out. */
  gapAfter: ReadonlySignal<number | undefined>;
  facts: ReadonlySignal<AgentFacts>;
  /** When this device last saw the transcript grow. */
  heardAt(): number;
  loadOlder(): Promise<void>;
  /** Shows an older item and its neighbours, without all that lies between them and the end. */
  loadAround(itemId: string): Promise<void>;
  narrowGap(): Promise<void>;
  /** Returns the function that closes it. */
  open(): () => void;
}

export function createTranscript(conversationId: string): Transcript {
  const state = signal<Transcript["state"]["value"]>("loading");
  const items = signal<Signal<Item>[]>([]);
  const hasOlder = signal(false);
  const gapAfter = signal<number | undefined>(undefined);
  const facts = signal<AgentFacts>({});
  let place: Place | undefined;
  let heardAt = 0;
  let caching: number | undefined;

  function replace(page: ItemPage & { facts: AgentFacts }): void {
    items.value = page.items.map((item) => signal(item));
    hasOlder.value = page.hasOlder;
    gapAfter.value = undefined;
    facts.value = page.facts;
    state.value = "ready";
  }

  /** The items that run without a gap to the end. */
  function tail(): Signal<Item>[] {
    return items.peek().filter((item) => item.peek().position > (gapAfter.peek() ?? 0));
  }

  function put(item: Item): void {
    const existing = items.value.findLast((each) => each.value.id === item.id);
    const isPartial = hasOlder.value || gapAfter.value !== undefined;
    const onAnOlderPage = isPartial && item.position < (tail()[0]?.value.position ?? 0);
    if (existing) existing.value = item;
    else if (onAnOlderPage) return;
    const all = existing ? items.value : [...items.value, signal(item)];
    items.value = all.toSorted((a, b) => a.value.position - b.value.position);
  }

  function applyEvent(event: TranscriptEvent): void {
    if (event.type === "item") put(event.item);
    if (event.type === "facts") facts.value = { ...facts.value, ...event.facts };
    if (event.type === "append") {
      const item = items.value.findLast((each) => each.value.position === event.position);
      if (item) item.value = { ...item.value, text: item.value.text + event.text };
    }
    heardAt = Date.now();
  }

  function apply(frame: TranscriptFrame, log: string): void {
    if (frame.type === "missing") {
      state.value = "missing";
      return;
    }
    place = { log, cursor: frame.cursor };
    batch(() => (frame.type === "transcript" ? replace(frame) : frame.events.forEach(applyEvent)));
    if (frame.type === "transcript") cache();
    else caching ??= setTimeout(cache, CACHE_EVERY_MS);
  }

  function cache(): void {
    clearTimeout(caching);
    caching = undefined;
    // After a deletion or a sign-out, nothing may be written back.
    if (!place || !conversations.peek().has(conversationId)) return;
    const kept = tail().slice(-CACHED_ITEMS);
    const page = {
      items: kept.map((item) => item.peek()),
      hasOlder: hasOlder.peek() || kept.length < items.peek().length,
    };
    inBackground(
      "cache a transcript",
      saveTranscript(conversationId, { ...place, ...page, facts: facts.peek() }),
    );
  }

  async function loadOlder(): Promise<void> {
    const oldest = items.peek()[0];
    const query = { before: oldest?.peek().id };
    const page = await call("GET /api/conversations/:id/items", { params: { id: conversationId }, query });
    if (items.peek()[0] !== oldest) return;
    batch(() => {
      items.value = [...page.items.map((item) => signal(item)), ...items.value];
      hasOlder.value = page.hasOlder;
    });
  }

  async function fetchExcerpt(at: string): Promise<ItemPage> {
    return call("GET /api/conversations/:id/excerpt", { params: { id: conversationId }, query: { at } });
  }

  /** Puts `fetched` between `above` and the tail. The gap closes once it reaches the tail. */
  function insert(above: Signal<Item>[], fetched: Item[]): void {
    const below = tail();
    const from = above.at(-1)?.peek().position ?? 0;
    const to = below[0]?.peek().position ?? Infinity;
    const added = fetched.filter(({ position }) => position > from && position < to);
    const reached = fetched.at(-1)?.position ?? from;
    items.value = [...above, ...added.map((item) => signal(item)), ...below];
    gapAfter.value = reached >= to ? undefined : reached;
  }

  async function loadAround(itemId: string): Promise<void> {
    const page = await fetchExcerpt(itemId);
    batch(() => {
      insert([], page.items);
      hasOlder.value = page.hasOlder;
    });
  }

  async function narrowGap(): Promise<void> {
    const gap = gapAfter.peek() ?? 0;
    const above = (): Signal<Item>[] => items.peek().filter((item) => item.peek().position <= gap);
    const page = await fetchExcerpt(above().at(-1)?.peek().id ?? "");
    if (gapAfter.peek() === gap) batch(() => insert(above(), page.items));
  }

  function open(): () => void {
    const following = loadTranscript(conversationId).then((cached) => {
      place = cached && { log: cached.log, cursor: cached.cursor };
      if (cached) batch(() => replace(cached));
      const cursorIn = (log: string): number | undefined => (place?.log === log ? place.cursor : undefined);
      return follow({ conversationId, cursorIn, apply });
    });
    document.addEventListener("visibilitychange", cache);
    return () => {
      document.removeEventListener("visibilitychange", cache);
      void following.then((stop) => stop());
      cache();
    };
  }

  return {
    state,
    items,
    hasOlder,
    gapAfter,
    facts,
    heardAt: () => heardAt,
    loadOlder,
    loadAround,
    narrowGap,
    open,
  };
}
