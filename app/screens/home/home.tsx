import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../../shared/text/count.ts";
import { perRelay, type Relay, useRelay } from "../../relay/relay.ts";
import { Empty, Waiting } from "../../ui/feedback.tsx";
import { Header } from "../../ui/header.tsx";
import { Icon } from "../../ui/icon.tsx";
import { wide } from "../../ui/layout.ts";
import { lazy } from "../../ui/lazy.tsx";
import { MoreButton } from "../../ui/more-button.tsx";
import { rememberScroll } from "../../ui/remember-scroll.ts";
import { CardList } from "../cards/card-list.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { BrokenPush } from "../push/health.tsx";
import { ConversationRows } from "./conversation-rows.tsx";
import { fetchPage, homeFilter, listed, withCreators } from "./listing.ts";

const scrollRef = perRelay(rememberScroll);

/** On a wide screen the conversations are in the `Sidebar`, and Home is left with the cards. */
export function Home(): VNode {
  const relay = useRelay();
  return (
    <>
      <Header title={wide.value ? "Home" : "Beckon"} status={relay.overview.known.value && summary(relay)}>
        {!wide.value && <SettingsLink />}
      </Header>
      <div class="scroller" ref={scrollRef(relay)}>
        <div class="page">{relay.overview.known.value ? <Overview /> : <NothingYet />}</div>
      </div>
      <Outcomes />
      {!wide.value && <MainNav />}
    </>
  );
}

export function Sidebar(): VNode {
  const relay = useRelay();
  return (
    <aside class="sidebar">
      <div class="header">
        <a class="brand" href="/">
          <img src="/icons/icon.svg" alt="" width={28} height={28} /> Beckon
        </a>
        <SettingsLink />
      </div>
      <div class="scroller">{relay.overview.known.value && <ActiveConversations />}</div>
      <MainNav />
    </aside>
  );
}

function summary(relay: Relay): string {
  if (relay.overview.cards.value.length > 0) return count(relay.overview.cards.value.length, "open question");
  const working = [...relay.overview.conversations.value.values()].filter(
    ({ state }) => state === "working",
  ).length;
  return working > 0 ? `${count(working, "agent")} working` : "Nothing needs you";
}

function Overview(): VNode {
  const relay = useRelay();
  const firstRun = relay.overview.conversations.value.size === 0;
  return (
    <>
      <CardList />
      <BrokenPush />
      {firstRun && <Welcome />}
      {!wide.value && <ActiveConversations />}
      {wide.value && !firstRun && relay.overview.cards.value.length === 0 && (
        <Empty title="All clear">
          <p>When an agent needs a decision, its question appears here.</p>
        </Empty>
      )}
    </>
  );
}

function Welcome(): VNode {
  return (
    <div class="empty">
      <img src="/icons/icon.svg" alt="" width={64} height={64} />
      <h2>No conversations yet</h2>
      <p>
        Your agents work on your machine and ask you here. The demo shows how in a minute, and needs no
        account.
      </p>
      <a class="button tinted" href="/new?provider=demo">
        Try the demo
      </a>
    </div>
  );
}

function NothingYet(): VNode {
  const relay = useRelay();
  if (relay.connection.value !== "offline") return <Waiting />;
  return (
    <Empty title="The relay cannot be reached">
      <p>Check your connection, and that Beckon is running. This page keeps trying.</p>
    </Empty>
  );
}

function SettingsLink(): VNode {
  return (
    <a class="icon-button" href="/settings" aria-label="Settings">
      <Icon name="settings" />
    </a>
  );
}

function MainNav(): VNode {
  const relay = useRelay();
  const open = relay.overview.cards.value.length;
  return (
    <div class="dock">
      <nav class="actions" aria-label="Main">
        <a class="button" href="/inbox">
          <Icon name="inbox" /> Inbox {open > 0 && <span class="badge">{open}</span>}
        </a>
        <a class="button square" href="/search" aria-label="Search" title="Search">
          <Icon name="search" />
        </a>
        <a class="button primary" href="/new" aria-label="New conversation">
          <Icon name="plus" /> New
        </a>
      </nav>
    </div>
  );
}

const FilterSheet = lazy(async () => (await import("./filters.tsx")).FilterSheet);
const Filtered = lazy(async () => (await import("./filters.tsx")).Filtered);

function ActiveConversations(): VNode {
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
