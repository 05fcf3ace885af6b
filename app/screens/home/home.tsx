import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { sectionOf } from "../../../shared/conversations/sections.ts";
import { count } from "../../../shared/text/count.ts";
import { perRelay, useRelay } from "../../relay/relay.ts";
import { fromEach, latestFirst, openCount } from "../../relay/relays.ts";
import { Empty, Waiting } from "../../ui/feedback.tsx";
import { Header } from "../../ui/header.tsx";
import { Icon } from "../../ui/icon.tsx";
import { wide } from "../../ui/layout.ts";
import { lazy } from "../../ui/lazy.tsx";
import { rememberScroll } from "../../ui/remember-scroll.ts";
import { roughlyNow } from "../../ui/time.ts";
import { CardList } from "../cards/card-list.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { BrokenPush } from "../push/health.tsx";
import { RowActions } from "./row.tsx";
import { OnMachines, Sections } from "./sections.tsx";

const scrollRefs = perRelay(({ storage }) => ({
  home: rememberScroll(`${storage.key}-home-scroll`),
  sidebar: rememberScroll(`${storage.key}-sidebar-scroll`),
}));

/** On a wide screen the conversations are in the `Sidebar`, and Home is left with the cards. */
export function Home(): VNode {
  const relay = useRelay();
  return (
    <>
      <Header title={wide.value ? "Home" : "Beckon"} status={relay.overview.known.value && summary()}>
        {!wide.value && <ListButtons />}
      </Header>
      <div class="scroller" ref={scrollRefs(relay).home}>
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
        <ListButtons />
      </div>
      <div class="scroller" ref={scrollRefs(relay).sidebar}>
        {relay.overview.known.value && <Sections />}
      </div>
      <MainNav />
    </aside>
  );
}

function summary(): string {
  if (openCount.value > 0) return count(openCount.value, "open question");
  const sections = latestFirst.value.map((each) => sectionOf(each, roughlyNow.value));
  const refused = fromEach(({ outbox }) => outbox.entriesOf("create")).filter(({ refusal }) => refusal);
  const stuck = sections.filter((name) => name === "needsYou").length + refused.length;
  const atDesk = latestFirst.value.filter((each) => !each.archived && each.terminal?.state === "waiting");
  if (stuck > 0)
    return `${stuck} ${atDesk.length === stuck ? "waiting at the desk" : atDesk.length ? "waiting for you" : "stopped, and waiting for you"}`;
  const working = sections.filter((name) => name === "working").length;
  return working > 0 ? `${count(working, "agent")} working` : "Nothing needs you";
}

function Overview(): VNode {
  const unmade = fromEach(({ outbox }) => outbox.entriesOf("create"));
  const firstRun = latestFirst.value.length + unmade.length + openCount.value === 0;
  return (
    <>
      <BrokenPush />
      <OnMachines part="notes" />
      {firstRun && <Welcome />}
      {wide.value ? <CardList /> : <Sections withCards />}
      {wide.value && <OnMachines part="cards" />}
      {wide.value && !firstRun && openCount.value === 0 && (
        <Empty title="No open questions">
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

function MainNav(): VNode {
  const open = openCount.value;
  return (
    <div class="dock">
      <RowActions />
      <nav class="main-nav" aria-label="Main">
        <a class="button" href="/inbox" aria-label={open > 0 ? `Inbox ${open}` : "Inbox"} title="Inbox">
          <Icon name="inbox" /> {open > 0 && <span class="badge">{open}</span>}
        </a>
        <a class="button search-link" href="/search">
          <Icon name="search" /> Search
        </a>
        <a class="button primary" href="/new" aria-label="New conversation">
          <Icon name="plus" /> New
        </a>
      </nav>
    </div>
  );
}

const FilterSheet = lazy(
  async () => (await import("./filters.tsx")).FilterSheet,
  () => null,
);

function ListButtons(): VNode {
  const [choosing, setChoosing] = useState(false);
  return (
    <>
      <button
        type="button"
        class="icon-button"
        aria-label="Filter"
        aria-haspopup="dialog"
        onClick={() => setChoosing(true)}
      >
        <Icon name="filter" />
      </button>
      {choosing && <FilterSheet onClose={() => setChoosing(false)} />}
      <a class="icon-button" href="/settings" aria-label="Settings">
        <Icon name="settings" />
      </a>
    </>
  );
}
