import type { QuestionAnswer } from "../../../shared/agents/agent.ts";
import {
  type Answer,
  type Card,
  chosenEffect,
  type Delivery,
  modeChosenBy,
  type SettledCard,
} from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { parseInput } from "../../platform/http/input.ts";
import { deriveId, runOnce } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { type Alarms, iso } from "../../platform/store/time.ts";
import type { Grants } from "../approvals/grants.ts";
import {
  type Answerer,
  answerOf,
  type CardCounts,
  type CardRow,
  cardOf,
  createCardTable,
  historyCursor,
  type Settlement,
  settledCardOf,
} from "./card-table.ts";
import { questionsSchema } from "./question-schema.ts";
import { readAnswer } from "./read-answer.ts";
import { createRequestTable, type StoredRequest } from "./request-table.ts";
import {
  answeredOutcome,
  type CardFace,
  type CardRequest,
  expiredOutcome,
  facesOf,
  type Outcome,
} from "./requests.ts";
import { briefCard, detailPart, wholeCard } from "./shown-card.ts";

/** What cards need of the conversations above them. The hooks run inside the transaction. */
export interface CardHost {
  describe(conversationId: string): Pick<Card, "conversationTitle" | "asker" | "mode">;
  cardsChanged(conversationId: string): void;
  /** An answer to a plan chooses a mode. This may refuse it. */
  onModeChosen(conversationId: string, mode: Mode, by: Answerer): void;
  /** Send the outcome on its way, unless its route is `call`: the call fetches it. */
  onOutcome(request: CardRequest, outcome: Outcome): void;
  onDelivered(request: CardRequest): void;
}

export interface Cards {
  /** Shows a request's first card. A request that is known already is left as it is. */
  raise(request: CardRequest): void;
  answer(cardId: string, answer: Answer & { id: string }, by: Answerer): SettledCard;
  /** The agent has the outcome. It may come after `close`, and then corrects it. */
  delivered(requestId: string): void;
  /** Takes `delivered` back, as the agent may have died before it read the outcome. It is not sent again. */
  doubt(requestId: string, reason: string): void;
  /** Nobody waits any more: an open card closes, and answers that are not delivered become undeliverable. */
  close(requestId: string, reason: string): void;
  /** Lets a question outlive its turn: its answers, given or still to come, travel as a prompt. */
  routeByPrompt(requestId: string): void;
  expireOverdue(): void;
  request(requestId: string): StoredRequest | undefined;
  /** The request that a card shows. */
  requestOf(cardId: string): StoredRequest | undefined;
  unfinished(conversationId: string): StoredRequest[];
  openAsks(conversationId: string): StoredRequest[];
  /** Resolves with nothing if `signal` aborts first. */
  outcome(requestId: string, signal: AbortSignal): Promise<Outcome | undefined>;
  counts(conversationId: string): CardCounts;
  countOpen(): number;
  /** Each has only the first part of a long detail. */
  listOpen(): Card[];
  listOpenWhole(): Card[];
  find(cardId: string): Card | SettledCard;
  /** `part` counts from 1. Undefined past the end. */
  detailPart(cardId: string, part: number): string | undefined;
  /** Those that are open, or were settled since then. Oldest first. */
  listAsks(settledSince: number): (Card | SettledCard)[];
  history(limit: number, cursor?: string): { cards: SettledCard[]; nextCursor?: string };
}

export interface CardsOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  grants: Grants;
  host(): CardHost;
  timeoutSeconds(): number;
  now(): number;
}

export function createCards({
  store,
  events,
  alarms,
  grants,
  host,
  timeoutSeconds,
  now,
}: CardsOptions): Cards {
  const cards = createCardTable(store);
  const requests = createRequestTable(store);
  const concluded = new EventTarget();

  function raise(request: CardRequest): void {
    if (requests.find(request.id)) return;
    const { conversationId, body } = request;
    // A turn's own plan is never turned away.
    if (body.kind !== "plan" && cards.counts(conversationId).open >= limits.openCardsPerConversation) {
      throw new Refusal(
        "rate_limited",
        `${limits.openCardsPerConversation} cards are open here. Wait for an answer.`,
      );
    }
    if (body.kind === "question") body.questions = parseInput(questionsSchema, body.questions);
    store.commit(() => {
      requests.insert(request);
      const granted = body.kind === "approval" && body.grant && grants.covers(conversationId, body.grant.key);
      if (granted) conclude(request, { kind: "allowed" });
      else showNext(request, 0);
    });
  }

  /** False when the request has no more cards. */
  function showNext(request: CardRequest, index: number): boolean {
    const face = facesOf(request.body)[index];
    if (!face) return false;
    const blocking = request.route !== "event";
    const card: Card = {
      id: deriveId(request.id, index),
      conversationId: request.conversationId,
      ...host().describe(request.conversationId),
      ...face,
      blocking,
      createdAt: iso(now()),
      expiresAt: blocking ? iso(now() + timeoutSeconds() * 1000) : undefined,
    };
    cards.insert(card, request.id);
    events.announce({ type: "card_opened", card: briefCard(card) }, card.conversationId);
    host().cardsChanged(card.conversationId);
    store.afterCommit(watchExpiry, "card-expiry");
    return true;
  }

  function answer(cardId: string, given: Answer & { id: string }, by: Answerer): SettledCard {
    expireOverdue();
    const row = mustFind(cardId);
    return runOnce(
      store,
      { id: given.id, conversationId: row.conversation_id, content: [cardId, given] },
      () => {
        if (row.status !== "open") throw alreadySettled(settledCardOf(row));
        const card = cardOf(row);
        const read = readAnswer(card, given);
        const mode = modeChosenBy(card, read);
        if (mode) host().onModeChosen(card.conversationId, mode, by);
        const request = settle(row, { status: "answered", answer: read, answerId: given.id, by });
        const answers = answersTo(request.id);
        keepGrant(request, card, read);
        if (!showNext(request, answers.length)) conclude(request, answeredOutcome(card, answers));
        return settledCardOf(mustFind(cardId));
      },
    );
  }

  function keepGrant({ conversationId, body }: CardRequest, card: CardFace, read: QuestionAnswer): void {
    if (body.kind === "approval" && body.grant && chosenEffect(card, read) === "allow_conversation") {
      grants.add(conversationId, body.grant);
    }
  }

  function expireOverdue(): void {
    for (const row of cards.overdue(now())) {
      store.commit(() => {
        const request = settle(row, { status: "expired", reason: "Nobody answered in time." });
        conclude(request, expiredOutcome(cardOf(row), answersTo(request.id)));
      });
    }
    watchExpiry();
  }

  function watchExpiry(): void {
    const next = cards.nextExpiry();
    if (next === undefined) alarms.clear("card-expiry");
    else alarms.set("card-expiry", next, expireOverdue);
  }

  function close(requestId: string, reason: string): void {
    const request = requests.find(requestId);
    if (!request || request.state === "done") return;
    store.commit(() => {
      const showing = cards.ofRequest(requestId).find((row) => row.status === "open");
      if (showing) {
        settle(showing, { status: "closed", reason });
        conclude(request, { kind: "closed", reason });
      }
      finish(request, "undeliverable", reason);
    });
  }

  function delivered(requestId: string): void {
    const request = requests.find(requestId);
    if (!request?.outcome || request.outcome.kind === "closed") return;
    store.commit(() => {
      finish(request, "delivered");
      host().onDelivered(request);
    }, "lazy");
  }

  function doubt(requestId: string, reason: string): void {
    for (const row of cards.ofRequest(requestId).filter(({ delivery }) => delivery === "delivered")) {
      cards.setDelivery(row.id, "undeliverable", reason);
      announceSettled(row.id);
    }
  }

  function routeByPrompt(requestId: string): void {
    store.commit(() => {
      requests.routeByPrompt(requestId);
      const request = requests.find(requestId);
      if (request?.outcome) host().onOutcome(request, request.outcome);
    });
  }

  function settle(row: CardRow, settlement: Settlement): StoredRequest {
    const request = requests.find(row.request_id);
    if (!request || !cards.settle(row.id, settlement, now()))
      throw alreadySettled(settledCardOf(mustFind(row.id)));
    announceSettled(row.id);
    host().cardsChanged(row.conversation_id);
    return request;
  }

  function conclude(request: CardRequest, outcome: Outcome): void {
    requests.setOutcome(request.id, outcome);
    host().onOutcome(request, outcome);
    store.afterCommit(() => concluded.dispatchEvent(new Event(request.id)));
  }

  function finish(request: CardRequest, delivery: Delivery, reason?: string): void {
    requests.setDone(request.id);
    for (const row of cards.ofRequest(request.id)) {
      if (row.status !== "answered" || row.delivery === delivery || row.delivery === "delivered") continue;
      cards.setDelivery(row.id, delivery, reason);
      announceSettled(row.id);
    }
    host().cardsChanged(request.conversationId);
  }

  function announceSettled(cardId: string): void {
    const card = settledCardOf(mustFind(cardId));
    events.announce({ type: "card_settled", card }, card.conversationId);
  }

  function answersTo(requestId: string): QuestionAnswer[] {
    return cards.ofRequest(requestId).flatMap((row) => answerOf(row) ?? []);
  }

  function mustFind(cardId: string): CardRow {
    const row = cards.find(cardId);
    if (!row)
      throw new Refusal("not_found", "There is no such card. Its conversation may have been deleted.");
    return row;
  }

  async function outcome(requestId: string, signal: AbortSignal): Promise<Outcome | undefined> {
    if (requests.find(requestId)?.state === "open" && !signal.aborted) {
      await new Promise((resolve) => {
        concluded.addEventListener(requestId, resolve, { once: true, signal });
        signal.addEventListener("abort", resolve, { once: true });
      });
    }
    const request = requests.find(requestId);
    return request ? request.outcome : { kind: "closed", reason: "The conversation was deleted." };
  }

  return {
    raise,
    answer,
    delivered,
    doubt,
    close,
    routeByPrompt,
    expireOverdue,
    outcome,
    request: requests.find,
    requestOf: (cardId) => requests.find(cards.find(cardId)?.request_id ?? ""),
    unfinished: requests.unfinished,
    openAsks: requests.openAsks,
    counts: cards.counts,
    countOpen: cards.countOpen,
    listOpen: () => cards.open().map(cardOf).map(briefCard),
    listOpenWhole: () => cards.open().map(cardOf).map(wholeCard),
    find: (cardId) => openOrSettled(mustFind(cardId)),
    detailPart: (cardId, part) => detailPart(cardOf(mustFind(cardId)), part),
    listAsks: (settledSince) => cards.asks(settledSince).map(openOrSettled),
    history(limit, cursor) {
      const rows = cards.history(limit + 1, cursor);
      const last = rows.length > limit ? rows[limit - 1] : undefined;
      return { cards: rows.slice(0, limit).map(settledCardOf), nextCursor: last && historyCursor(last) };
    },
  };
}

function openOrSettled(row: CardRow): Card | SettledCard {
  return row.status === "open" ? briefCard(cardOf(row)) : settledCardOf(row);
}

function alreadySettled(card: SettledCard): Refusal {
  const message = {
    answered: `Already answered on ${card.answeredBy}: ${card.answer}`,
    expired: "This card has expired. Send the agent a message instead.",
    closed: `This card was closed. ${card.reason}`,
  }[card.status];
  return new Refusal("card_closed", message, { card });
}
