import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Delivery, SettledCard } from "../../shared/cards.ts";
import { call } from "../sync/session.ts";
import { Fetched, useResource } from "../ui/resource.tsx";
import { moment } from "../ui/time.ts";

const deliveryWords: Record<Delivery, string> = {
  pending: "Not delivered yet",
  delivered: "Delivered",
  undeliverable: "Could not be delivered",
};

/** Every page is fetched again after a change, which can reach any card: its delivery, for one. */
async function fetchHistory(pages: number): Promise<{ cards: SettledCard[]; more: boolean }> {
  const cards: SettledCard[] = [];
  let cursor: string | undefined;
  for (let fetched = 0; fetched < pages; fetched++) {
    const page = await call("GET /api/cards/history", { query: { cursor } });
    cards.push(...page.cards);
    cursor = page.nextCursor;
    if (!cursor) break;
  }
  return { cards, more: cursor !== undefined };
}

export function History(): VNode {
  const [pages, setPages] = useState(1);
  const history = useResource(() => fetchHistory(pages), { topic: "history", key: pages });
  return (
    <section class="stack" aria-label="History">
      <h2 class="caption">History</h2>
      <Fetched from={history}>
        {({ cards, more }) => (
          <>
            {cards.length === 0 && <p class="hint">Answers are kept here, with who gave them.</p>}
            <ul class="group">
              {cards.map((card) => (
                <Settled key={card.id} card={card} />
              ))}
            </ul>
            {more && (
              <button type="button" class="button plain" onClick={() => setPages(pages + 1)}>
                Show more
              </button>
            )}
          </>
        )}
      </Fetched>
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
