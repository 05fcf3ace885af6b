import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { nextPage } from "../../relay/overview.ts";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { MoreButton } from "../../ui/more-button.tsx";
import { ConversationRows } from "./conversation-rows.tsx";
import { fetchPage, homeFilter, listed, withCreators } from "./listing.ts";

const FilterSheet = lazy(async () => (await import("./filters.tsx")).FilterSheet);
const Filtered = lazy(async () => (await import("./filters.tsx")).Filtered);

export function ActiveConversations(): VNode {
  const [choosing, setChoosing] = useState(false);
  const filter = homeFilter.value;
  const active = listed({ archived: false }, nextPage.value);

  async function showMore(): Promise<void> {
    nextPage.value = await fetchPage({}, nextPage.value);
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
      {filter ? <Filtered filter={filter} /> : <ConversationRows rows={withCreators(active)} />}
      {!filter && nextPage.value && <MoreButton load={showMore}>Show more</MoreButton>}
      <a class="button plain muted" href="/archived">
        <Icon name="archive" /> Archived
      </a>
    </section>
  );
}
