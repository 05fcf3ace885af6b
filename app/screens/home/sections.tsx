import type { VNode } from "preact";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { isBefore } from "../../../shared/conversations/listing.ts";
import { type Section, sectionOf } from "../../../shared/conversations/sections.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { awakeRelays, fromEach, hasPeers, openCount } from "../../relay/relays.ts";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { MoreButton } from "../../ui/more-button.tsx";
import { roughlyNow } from "../../ui/time.ts";
import { CardList } from "../cards/card-list.tsx";
import { ConversationRows } from "./conversation-rows.tsx";
import { fetchPage, homeFilter, listed, nearestCursor, useReach, withCreators } from "./listing.ts";

const Filtered = lazy(async () => (await import("./filters.tsx")).Filtered);
const WaitingRows = lazy(
  async () => (await import("../new/waiting.tsx")).WaitingRows,
  () => null,
);

const MachineParts = lazy(
  async () => (await import("../peers/machines.tsx")).MachineParts,
  () => null,
);

/** What there is to say of other machines, or their cards that cannot be answered here. */
export function OnMachines({ part }: { part: "notes" | "cards" }): VNode | undefined {
  return hasPeers.value ? <MachineParts part={part} /> : undefined;
}

const HEADINGS: [Section, string][] = [
  ["needsYou", "Needs you"],
  ["review", "Ready to review"],
  ["working", "Working"],
  ["earlier", "Earlier"],
];

/** Home's list. `withCards` puts the open cards in place of the rows of those who wait. */
export function Sections({ withCards = false }: { withCards?: boolean }): VNode {
  const relay = useRelay();
  const filter = homeFilter(relay).value;
  const now = roughlyNow.value;
  const next = nearestCursor(nextPageOf);
  const showMore = useReach("home", next, fetchNextPages);

  // Only Earlier comes in pages.
  const isShown = (each: Conversation): boolean =>
    !(withCards && each.state === "waiting" && each.openCards > 0) &&
    (sectionOf(each, now) !== "earlier" || isBefore(next, each));
  const all = filter ? [] : listed({ archived: false }, undefined).filter(isShown);

  function section([name, heading]: [Section, string]): VNode {
    const own = all.filter((each) => sectionOf(each, now) === name);
    const rows = name === "earlier" ? withCreators(own).filter((each) => sectionOf(each, now) === name) : own;
    const hasCards = withCards && name === "needsYou";
    const size = rows.length + (hasCards ? openCount.value : 0);
    // The card list stays while it is empty, so that it notices its first card arriving, and keeps its open sheet.
    return (
      <section key={name} aria-label={heading}>
        {size > 0 && (
          <h2 class="section-heading">
            {heading} {name !== "earlier" && <span>{size}</span>}
          </h2>
        )}
        {hasCards && <CardList folds />}
        {hasCards && <OnMachines part="cards" />}
        <ConversationRows rows={rows} />
      </section>
    );
  }

  return (
    <section class="conversations" aria-label="Conversations">
      {HEADINGS.slice(0, 1).map(section)}
      {fromEach(({ outbox }) => outbox.entriesOf("create")).length > 0 && <WaitingRows />}
      {HEADINGS.slice(1).map(section)}
      {filter ? <Filtered filter={filter} /> : next && <MoreButton load={showMore}>Show more</MoreButton>}
      <a class="button plain muted" href="/archived">
        <Icon name="archive" /> Archived
      </a>
    </section>
  );
}

async function fetchNextPages(): Promise<string | undefined> {
  const fetching = awakeRelays.value.filter(nextPageOf).map(async (relay) => {
    relay.overview.nextPage.value = await fetchPage(relay, {}, nextPageOf(relay));
  });
  await Promise.all(fetching);
  return nearestCursor(nextPageOf);
}

function nextPageOf({ overview }: Relay): string | undefined {
  return overview.nextPage.value;
}
