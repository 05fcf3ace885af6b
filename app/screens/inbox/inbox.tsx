import type { VNode } from "preact";
import type { Delivery, SettledCard } from "../../../shared/cards/cards.ts";
import { MAY_BE_UNREAD } from "../../../shared/cards/doubtful-delivery.ts";
import type { Relay } from "../../relay/relay.ts";
import { awakeRelays, machineName, openCount } from "../../relay/relays.ts";
import { Empty } from "../../ui/feedback.tsx";
import { FetchedPages, type Page } from "../../ui/fetched-pages.tsx";
import { Header } from "../../ui/header.tsx";
import { formatTime } from "../../ui/time.ts";
import { AgentText, Answer } from "../cards/agent-text.tsx";
import { CardList } from "../cards/card-list.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { CardsElsewhere, MachineNotes } from "../peers/machines.tsx";

export function Inbox(): VNode {
  return (
    <>
      <Header title="Inbox" parent="/" />
      <div class="scroller">
        <div class="page">
          <MachineNotes />
          <CardList />
          <CardsElsewhere />
          {openCount.value === 0 && (
            <Empty title="Nothing waits for you">
              <p>Questions, approvals and plans from every conversation gather here.</p>
            </Empty>
          )}
          <History />
        </div>
      </div>
      <Outcomes />
    </>
  );
}

const deliveryWords: Record<Delivery, string> = {
  pending: "Not delivered yet",
  delivered: "Delivered",
  undeliverable: "Could not be delivered",
};

function describeDelivery(delivery: Delivery, reason?: string): string {
  if (reason === MAY_BE_UNREAD) return "May not have been delivered";
  return delivery === "delivered" && reason ? "The agent did not get your words" : deliveryWords[delivery];
}

type HistoryRow = SettledCard & { relay: Relay };

async function fetchHistory(relay: Relay, cursor: string | undefined): Promise<Page<HistoryRow, string>> {
  const { cards, nextCursor } = await relay.call("GET /api/cards/history", { query: { cursor } });
  return { rows: cards.map((card) => ({ ...card, relay })), next: nextCursor };
}

function History(): VNode {
  return (
    <section class="stack" aria-label="History">
      <h2 class="caption">History</h2>
      <FetchedPages
        from={awakeRelays.value}
        topic="history"
        load={fetchHistory}
        timeOf={({ settledAt }) => settledAt}
      >
        {(cards) => (
          <>
            {cards.length === 0 && <p class="hint">Answers are kept here, with who gave them.</p>}
            <ul class="group">
              {cards.map((card) => (
                <Settled key={card.id} card={card} />
              ))}
            </ul>
          </>
        )}
      </FetchedPages>
    </section>
  );
}

function Settled({ card }: { card: HistoryRow }): VNode {
  const { status, answeredBy, delivery } = card;
  const outcome = {
    answered: <Answer card={card} />,
    expired: "Expired unanswered",
    closed: "Closed unanswered",
  }[status];
  return (
    <li>
      <div class="row settled">
        {/* biome-ignore lint/a11y/useAnchorContent: it covers the row, and has a label */}
        <a href={`/c/${card.conversationId}`} aria-label={`Open ${card.conversationTitle}`} />
        <small>
          <bdi>{card.conversationTitle}</bdi> ·{" "}
          {[machineName(card.relay), formatTime(card.settledAt)].filter(Boolean).join(" · ")}
        </small>
        <div dir="auto">
          {card.kind === "approval" ? (
            <span class="as-typed">{card.question}</span>
          ) : (
            <AgentText text={card.question} />
          )}
        </div>
        {card.kind === "approval" && card.detail && <code>{card.detail}</code>}
        <b dir="auto" class={status === "answered" ? undefined : "muted"}>
          {outcome}
        </b>
        <small>
          {answeredBy && `Answered by ${answeredBy}`}
          {answeredBy && delivery && " · "}
          {delivery && (
            <span class={delivery === "undeliverable" ? "urgent" : undefined}>
              {describeDelivery(delivery, card.reason)}
            </span>
          )}
        </small>
        {card.reason && <small>{card.reason}</small>}
      </div>
    </li>
  );
}
