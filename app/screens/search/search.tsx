import { type Signal, signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { SearchHit, SearchResults } from "../../../shared/conversations/listing.ts";
import { count } from "../../../shared/text/count.ts";
import { directionOfText } from "../../../shared/text/direction.ts";
import { perRelay, type Relay } from "../../relay/relay.ts";
import { awakeRelays, machineName } from "../../relay/relays.ts";
import { Empty } from "../../ui/feedback.tsx";
import { asOneList } from "../../ui/fetched-pages.tsx";
import { Header } from "../../ui/header.tsx";
import { wide } from "../../ui/layout.ts";
import { useLocation } from "../../ui/location.ts";
import { MoreButton } from "../../ui/more-button.tsx";
import { rememberScroll } from "../../ui/remember-scroll.ts";
import { Fetched, together, useResources } from "../../ui/resource.tsx";
import { OpenQuestions } from "../../ui/screen.tsx";
import { SearchDock } from "../../ui/search-dock.tsx";
import { age } from "../../ui/time.ts";
import { ConversationRows } from "../home/conversation-rows.tsx";
import { RowActions } from "../home/row.tsx";
import { MachineNotes } from "../peers/machines.tsx";

/** One relay's results. "Show more" adds to them. */
type Found = Signal<SearchResults & { q: string; relay: Relay }>;

/** Set when a result is opened, so that Back finds the list as it was left. */
const remembered = perRelay((): { found?: Found } => ({}));
const scrollRef = rememberScroll("search-scroll");

export function Search(): VNode {
  const { query, route } = useLocation();
  const q = query.q ?? "";
  const asked = awakeRelays.value;
  const last = useMemo(() => new Map(asked.map((relay) => [relay, recall(relay, q)])), [q]);
  const fetched = useResources(asked, async (relay) => last.get(relay) ?? find(relay, q), { refreshOn: q });
  // The results of the last words stay while the next are fetched, unless that fails.
  const { value, problem } = together(
    asked.map((relay, index) => {
      const { value = last.get(relay), problem } = fetched[index] ?? {};
      return { value: problem && value?.value.q !== q ? undefined : value, problem };
    }),
  );

  const results = q.trim() === "" ? undefined : value;
  return (
    <>
      <Header title="Search" parent="/" status={results && resultCount(results)}>
        <OpenQuestions />
      </Header>
      <div class="scroller" ref={scrollRef}>
        <div class="page">
          <MachineNotes />
          {q.trim() === "" ? (
            <Empty title="Search every conversation">
              <p>It finds titles, your messages and your agents' replies, archived ones too.</p>
            </Empty>
          ) : (
            <Fetched from={{ value: results, problem }}>{(all) => <Results all={all} />}</Fetched>
          )}
        </div>
      </div>
      {!wide.value && <RowActions />}
      <SearchDock
        label="Search for"
        placeholder="Search"
        q={q}
        takesFocus={q === ""}
        onSearch={(typed) => route(`/search?${new URLSearchParams({ q: typed })}`, true)}
      />
    </>
  );
}

function recall(relay: Relay, q: string): Found | undefined {
  const { found } = remembered(relay);
  remembered(relay).found = undefined;
  return found?.value.q === q ? found : undefined;
}

async function find(relay: Relay, q: string): Promise<Found | undefined> {
  if (q.trim() === "") return undefined;
  const results = await relay.call("GET /api/search", { query: { q } });
  relay.overview.addConversations(results.conversations);
  return signal({ ...results, q, relay });
}

async function findMoreMessages(found: Found): Promise<void> {
  const { relay, q, nextCursor: cursor } = found.value;
  if (!cursor) return;
  const { hits, nextCursor } = await relay.call("GET /api/search", { query: { q, cursor } });
  found.value = { ...found.value, hits: [...found.value.hits, ...hits], nextCursor };
}

async function findMoreTitles(found: Found): Promise<void> {
  const { relay, q, conversations, moreTitles } = found.value;
  if (!moreTitles) return;
  const page = await relay.call("GET /api/search", {
    query: { q, limit: 1, titlesFrom: conversations.length },
  });
  const added = page.conversations.filter(({ id }) => !conversations.some((each) => each.id === id));
  relay.overview.addConversations(added);
  found.value = { ...found.value, conversations: [...conversations, ...added], moreTitles: page.moreTitles };
}

function joined(all: Found[]) {
  const parts = all.map(({ value }) => value);
  const lists = parts.map(({ hits, nextCursor, relay }) => ({
    rows: hits.map((hit) => ({ ...hit, machine: machineName(relay) })),
    next: nextCursor,
  }));
  return {
    hits: asOneList(lists, ({ createdAt }) => createdAt),
    hasMore: parts.some(({ nextCursor }) => nextCursor),
    conversations: parts.flatMap(({ conversations, relay }) =>
      conversations.map((each) => relay.overview.conversations.value.get(each.id) ?? each),
    ),
    moreTitles: parts.reduce((sum, { moreTitles = 0 }) => sum + moreTitles, 0),
  };
}

function resultCount(all: Found[]): string {
  if (all.some(({ value }) => value.indexing)) return "Still indexing: search again shortly";
  const { hits, hasMore, conversations, moreTitles } = joined(all);
  const messages = hasMore ? `Over ${hits.length} messages` : count(hits.length, "message");
  const titles = conversations.length + moreTitles;
  return titles > 0 ? `${count(titles, "title")} · ${messages}` : messages;
}

function Results({ all }: { all: Found[] }): VNode {
  const { hits, hasMore, conversations, moreTitles } = joined(all);
  const forEach = (more: (found: Found) => Promise<void>) => async (): Promise<void> => {
    await Promise.all(all.map(more));
  };

  function remember(): void {
    for (const found of all) remembered(found.value.relay).found = found;
  }

  if (hits.length + conversations.length === 0) {
    return (
      <Empty title="Nothing found">
        <p>A message must hold every word. Try fewer words, or only the start of one.</p>
      </Empty>
    );
  }
  return (
    <>
      {conversations.length > 0 && <h2 class="caption">Titles</h2>}
      <div onClickCapture={remember}>
        <ConversationRows rows={conversations} isFlat />
      </div>
      {moreTitles > 0 && (
        <MoreButton load={forEach(findMoreTitles)}>{`Show ${count(moreTitles, "more title")}`}</MoreButton>
      )}
      {hits.length > 0 && <h2 class="caption">Messages</h2>}
      <ul class="conversation-rows" aria-label="Messages">
        {hits.map((hit) => (
          <li key={hit.itemId}>
            <a class="conversation-row hit" href={linkTo(hit)} onClick={remember}>
              <bdi class="row-title">{hit.title}</bdi>
              <time dateTime={hit.createdAt}>
                {[hit.machine, age(hit.createdAt)].filter(Boolean).join(" · ")}
              </time>
              <small dir={directionOfText(hit.snippet)}>{marked(hit)}</small>
            </a>
          </li>
        ))}
      </ul>
      {hasMore && <MoreButton load={forEach(findMoreMessages)}>Show more</MoreButton>}
    </>
  );
}

function linkTo({ conversationId, itemId, snippet, marks: [first = [0, 0]] }: SearchHit): string {
  return `/c/${conversationId}?${new URLSearchParams({ item: itemId, find: snippet.slice(...first) })}`;
}

function marked({ snippet, marks }: SearchHit): ComponentChildren {
  const pieces = marks.flatMap(([start, end], index) => [
    snippet.slice(marks[index - 1]?.[1] ?? 0, start),
    <mark key={start}>{snippet.slice(start, end)}</mark>,
  ]);
  return [...pieces, snippet.slice(marks.at(-1)?.[1] ?? 0)];
}
