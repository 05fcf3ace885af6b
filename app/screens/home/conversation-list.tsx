import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { MoreButton } from "../../ui/more-button.tsx";
import { ConversationRows } from "./conversation-rows.tsx";
import { fetchPage, homeFilter, listed, withCreators } from "./listing.ts";

const FilterSheet = lazy(async () => (await import("./filters.tsx")).FilterSheet);
const Filtered = lazy(async () => (await import("./filters.tsx")).Filtered);

export function ActiveConversations(): VNode {
  const relay = useRelay();
  const [choosing, setChoosing] = useState(false);
  const filter = homeFilter(relay).value;
  const active = listed(relay, { archived: false }, relay.overview.nextPage.value);

  async function showMore(): Promise<void> {
    relay.overview.nextPage.value = await fetchPage(relay, {}, relay.overview.nextPage.value);
  }

  return (
    <section class="conversations" aria-label="Conversations">
      {(active.length > 0 || filter) && (
        <div class="list-heading">
          <h2 class="caption">Conversations</h2>
          <button type="button" class="chip" aria-haspopup="dialog" onClick={() => setChoosing(true)}>
            Filter <Icon name="down" />
          </button>
        </div>
      )}
      {choosing && <FilterSheet onClose={() => setChoosing(false)} />}
      {filter ? <Filtered filter={filter} /> : <ConversationRows rows={withCreators(relay, active)} />}
      {!filter && relay.overview.nextPage.value && <MoreButton load={showMore}>Show more</MoreButton>}
      <a class="button plain muted" href="/archived">
        <Icon name="archive" /> Archived
      </a>
    </section>
  );
}
