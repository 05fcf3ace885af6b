import type { ComponentChildren, VNode } from "preact";
import type { ConversationFilter } from "../../../shared/conversations/listing.ts";
import type { Relay } from "../../relay/relay.ts";
import { awakeRelays } from "../../relay/relays.ts";
import { MoreButton } from "../../ui/more-button.tsx";
import { Fetched, together, useResources } from "../../ui/resource.tsx";
import { ConversationRows } from "./conversation-rows.tsx";
import { fetchPage, listed, nearestCursor, useReach } from "./listing.ts";

interface Props {
  filter: ConversationFilter;
  /** Shown when nothing fits. */
  children: ComponentChildren;
}

/** Shows what this device knows at once, and offline too, and then what the relay has. */
export function PagedList({ filter, children }: Props): VNode {
  const key = JSON.stringify(filter);
  const pagesOf = ({ overview }: Relay): { next?: string } | undefined => overview.filteredPages.value[key];
  const cursorOf = (relay: Relay): string | undefined => pagesOf(relay)?.next;

  async function fetchNext(relay: Relay): Promise<void> {
    const { filteredPages } = relay.overview;
    const next = await fetchPage(relay, filter, cursorOf(relay));
    filteredPages.value = { ...filteredPages.value, [key]: { next } };
  }

  const unfetched = awakeRelays.value.filter((relay) => !pagesOf(relay));
  const { problem } = together(useResources(unfetched, fetchNext, { key }));
  const next = nearestCursor(cursorOf);
  const showMore = useReach(key, next, async () => {
    await Promise.all(awakeRelays.value.filter(cursorOf).map(fetchNext));
    return nearestCursor(cursorOf);
  });
  const rows = listed(filter, next);
  return (
    <>
      <ConversationRows rows={rows} isFlat={filter.archived} />
      {next && <MoreButton load={showMore}>Show more</MoreButton>}
      <Fetched from={{ value: unfetched.length === 0 || undefined, problem }}>
        {() => rows.length === 0 && !next && children}
      </Fetched>
    </>
  );
}
