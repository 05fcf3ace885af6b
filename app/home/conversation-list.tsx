import type { VNode } from "preact";
import { useLocation } from "preact-iso";
import type { Conversation } from "../../shared/conversations.ts";
import { conversations, learnConversations, nextPage } from "../sync/overview.ts";
import { call } from "../sync/session.ts";
import { Icon } from "../ui/icon.tsx";
import { MoreButton } from "../ui/more-button.tsx";
import { age } from "../ui/time.ts";
import { folderName } from "../ui/words.ts";
import { StateLabel } from "./state-label.tsx";

/** Latest activity first. */
export function listed({ archived }: { archived: boolean }): Conversation[] {
  const matching = [...conversations.value.values()].filter((each) => each.archived === archived);
  return matching.sort((a, b) => Date.parse(b.activityAt) - Date.parse(a.activityAt));
}

/** Fetches a page into the overview, and returns where the next one begins. */
export async function fetchPage(query: { archived?: boolean; cursor?: string }): Promise<string | undefined> {
  const page = await call("GET /api/conversations", { query });
  learnConversations(page.conversations);
  return page.nextCursor;
}

export function ActiveConversations(): VNode {
  const active = listed({ archived: false });

  async function showMore(): Promise<void> {
    nextPage.value = await fetchPage({ cursor: nextPage.value });
  }

  return (
    <section class="conversations" aria-label="Conversations">
      {active.length > 0 && <h2 class="caption">Conversations</h2>}
      <ConversationRows rows={active} />
      {nextPage.value && <MoreButton load={showMore}>Show more</MoreButton>}
      <a class="button plain muted" href="/archived">
        <Icon name="archive" /> Archived
      </a>
    </section>
  );
}

export function ConversationRows({ rows }: { rows: Conversation[] }): VNode {
  const { path } = useLocation();
  return (
    <ul class="group">
      {rows.map((conversation) => (
        <Row key={conversation.id} conversation={conversation} current={path === `/c/${conversation.id}`} />
      ))}
    </ul>
  );
}

function Row({ conversation, current }: { conversation: Conversation; current: boolean }): VNode {
  const { id, title, state, openCards, providerLabel, cwd, activityAt } = conversation;
  return (
    <li>
      <a class="conversation-row" href={`/c/${id}`} aria-current={current ? "page" : undefined}>
        <span class={state === "waiting" ? "row-title urgent" : "row-title"}>{title}</span>
        <time dateTime={activityAt}>{age(activityAt)}</time>
        <small>
          {state !== "idle" && (
            <>
              <StateLabel conversation={conversation} /> ·{" "}
            </>
          )}
          {providerLabel} · {folderName(cwd)}
        </small>
        {openCards > 0 && <span class="badge">{openCards} open</span>}
      </a>
    </li>
  );
}
