import type { VNode } from "preact";
import type { Delivery, SettledCard } from "../../../shared/cards/cards.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { FetchedPages, type Page } from "../../ui/fetched-pages.tsx";
import { moment } from "../../ui/time.ts";

const deliveryWords: Record<Delivery, string> = {
  pending: "Not delivered yet",
  delivered: "Delivered",
  undeliverable: "Could not be delivered",
};

async function fetchHistory(relay: Relay, cursor: string | undefined): Promise<Page<SettledCard, string>> {
  const { cards, nextCursor } = await relay.call("GET /api/cards/history", { query: { cursor } });
  return { rows: cards, next: nextCursor };
}

export function History(): VNode {
  const relay = useRelay();
  return (
    <section class="stack" aria-label="History">
      <h2 class="caption">History</h2>
      <FetchedPages topic="history" load={(cursor?: string) => fetchHistory(relay, cursor)}>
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

function Settled({ card }: { card: SettledCard }): VNode {
  const { status, answeredBy, delivery } = card;
  const outcome = { answered: card.answer, expired: "Expired unanswered", closed: "Closed unanswered" }[
    status
  ];
  return (
    <li>
      <a class="row settled" href={`/c/${card.conversationId}`}>
        <small>
          {card.conversationTitle} · {moment(card.settledAt)}
        </small>
        <span>{card.question}</span>
        {card.kind === "approval" && card.detail && <code>{card.detail}</code>}
        <b class={status === "answered" ? undefined : "muted"}>{outcome}</b>
        <small>
          {answeredBy && `Answered by ${answeredBy}`}
          {answeredBy && delivery && " · "}
          {delivery && (
            <span class={delivery === "undeliverable" ? "urgent" : undefined}>{deliveryWords[delivery]}</span>
          )}
        </small>
        {card.reason && <small>{card.reason}</small>}
      </a>
    </li>
  );
}
