import type { QuestionAnswer } from "../../../shared/agents/agent.ts";
import type { Answer, Card, Delivery, SettledCard } from "../../../shared/cards/cards.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { createHook } from "../../platform/hook.ts";
import { parseInput } from "../../platform/http/input.ts";
import { type CommandSender, deriveId, runOnce } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { type Alarms, iso } from "../../platform/store/time.ts";
import {
  answerOf,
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
import { answeredOutcome, type CardRequest, expiredOutcome, facesOf, type Outcome } from "./requests.ts";
import { briefCard, detailPart, wholeCard } from "./shown-card.ts";

/** What a card says of its conversation. */
export type CardHeader = Pick<Card, "conversationTitle" | "asker" | "mode">;

export type Cards = ReturnType<typeof createCards>;

interface CardsOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  timeoutSeconds(): number;
  now(): number;
}

export function createCards({ store, events, alarms, timeoutSeconds, now }: CardsOptions) {
  const hooks = {
    raising: createHook<[request: CardRequest], Outcome | undefined>(),
    showing: createHook<[request: CardRequest, card: Card]>(),
    answering: createHook<[request: CardRequest, card: Card, answer: QuestionAnswer, by: CommandSender]>(),
    outcome: createHook<[request: CardRequest, outcome: Outcome]>(),
    delivered: createHook<[request: CardRequest]>(),
    changed: createHook<[conversationId: string]>(),
  };
  const cards = createCardTable(store);
  const requests = createRequestTable(store);
  const concluded = new EventTarget();

  /** Shows a request's first card. A request that is known already is left as it is. */
  function raise(request: CardRequest, header: CardHeader): void {
    if (requests.find(request.id)) return;
    const { conversationId, body } = request;
    // A plan is exempt from the limit, as it is the only result of its turn.
    if (body.kind !== "plan" && cards.counts(conversationId).open >= limits.openCardsPerConversation) {
      throw new Refusal(
        "rate_limited",
        `${limits.openCardsPerConversation} cards are open here. Wait for an answer.`,
      );
    }
    if (body.kind === "question") body.questions = parseInput(questionsSchema, body.questions);
    store.commit(() => {
      requests.insert(request);
      const outcome = hooks.raising.run(request).find((given) => given !== undefined);
      if (outcome) conclude(request, outcome);
      else showNext(request, header, 0);
    });
  }

  /** False when the request has no more cards. */
  function showNext(
    request: CardRequest,
    { conversationTitle, asker, mode }: CardHeader,
    index: number,
  ): boolean {
    const face = facesOf(request.body)[index];
    if (!face) return false;
    const blocking = request.body.kind !== "ask";
    const card: Card = {
      id: deriveId(request.id, index),
      conversationId: request.conversationId,
      conversationTitle,
      asker,
      mode,
      ...face,
      blocking,
      createdAt: iso(now()),
      expiresAt: blocking ? iso(now() + timeoutSeconds() * 1000) : undefined,
    };
    hooks.showing.run(request, card);
    cards.insert(card, request.id);
    events.announce({ type: "card_opened", card: briefCard(card) }, card.conversationId);
    hooks.changed.run(card.conversationId);
    store.afterCommit(watchExpiry, "card-expiry");
    return true;
  }

  function answer(cardId: string, given: Answer & { id: string }, by: CommandSender): SettledCard {
    expireOverdue();
    const row = mustFind(cardId);
    return runOnce(
      store,
      { id: given.id, conversationId: row.conversation_id, content: [cardId, given] },
      () => {
        if (row.status !== "open") throw alreadySettled(settledCardOf(row));
        const card = cardOf(row);
        const read = readAnswer(card, given);
        const request = requestOf(row);
        hooks.answering.run(request, card, read, by);
        settle(row, { status: "answered", answer: read, answerId: given.id, by });
        const answers = answersTo(request.id);
        if (!showNext(request, card, answers.length)) conclude(request, answeredOutcome(card, answers));
        return settledCardOf(mustFind(cardId));
      },
    );
  }

  /** Settles an open request as a consequence of something else that `by` did. `answer` says what, for the history. */
  function settleAs(request: CardRequest, outcome: Outcome, answer: string, by: CommandSender): void {
    const row = openCardOf(request);
    if (!row) return;
    const read = { question: cardOf(row).question, answer, choices: [] };
    settle(row, { status: "answered", answer: read, answerId: deriveId(row.id, "settled"), by });
    conclude(request, outcome);
  }

  /** Draws an open approval anew, after a change of the mode or the rules has left it open. */
  function refresh(request: CardRequest, mode: Card["mode"]): void {
    const row = openCardOf(request);
    if (!row) return;
    const before = cardOf(row);
    const card = { ...before, ...facesOf(request.body)[0], mode };
    hooks.showing.run(request, card);
    // An answer that is on its way names its choice by label, so a choice that stays keeps that.
    card.choices = card.choices.map(
      (choice) => before.choices.find(({ effect }) => effect === choice.effect) ?? choice,
    );
    if (JSON.stringify(card) === JSON.stringify(before)) return;
    cards.setBody(card);
    events.announce({ type: "card_changed", card: briefCard(card) }, card.conversationId);
  }

  function openCardOf(request: CardRequest): CardRow | undefined {
    return cards.ofRequest(request.id).find(({ status }) => status === "open");
  }

  function expireOverdue(): void {
    for (const row of cards.overdue(now())) {
      store.commit(() => {
        settle(row, { status: "expired", reason: "Nobody answered in time." });
        conclude(requestOf(row), expiredOutcome(cardOf(row), answersTo(row.request_id)));
      });
    }
    watchExpiry();
  }

  function watchExpiry(): void {
    const next = cards.nextExpiry();
    if (next === undefined) alarms.clear("card-expiry");
    else alarms.set("card-expiry", next, expireOverdue);
  }

  /** Nobody waits any more: an open card closes, and answers that are not delivered become undeliverable. */
  function close(requestId: string, reason: string): void {
    const request = requests.find(requestId);
    if (!request || request.state === "done") return;
    store.commit(() => {
      const showing = openCardOf(request);
      if (showing) {
        settle(showing, { status: "closed", reason });
        conclude(request, { kind: "closed", reason });
      }
      finish(request, "undeliverable", reason);
    });
  }

  /** The agent has the outcome. It may come after `close`, and then corrects it. */
  function delivered(requestId: string): void {
    const request = requests.find(requestId);
    if (!request?.outcome || request.outcome.kind === "closed") return;
    store.commit(() => {
      finish(request, "delivered");
      hooks.delivered.run(request);
    }, "lazy");
  }

  /** Takes `delivered` back, as the agent may have died before it read the outcome. It is not sent again. */
  function retractDelivery(requestId: string, reason: string): void {
    for (const row of cards.ofRequest(requestId).filter(({ delivery }) => delivery === "delivered")) {
      cards.setDelivery(row.id, "undeliverable", reason);
      announceSettled(row.id);
    }
  }

  /** The agent was not told what the owner wrote. A choice that came with the words has taken effect all the same. */
  function retractWords(requestId: string, reason: string): void {
    for (const row of cards.ofRequest(requestId).filter(({ delivery }) => delivery === "delivered")) {
      cards.setDelivery(row.id, cardOf(row).kind === "question" ? "undeliverable" : "delivered", reason);
      announceSettled(row.id);
    }
  }

  /** Lets a question outlive its turn: its answers, given or still to come, travel as a prompt. */
  function routeByPrompt(requestId: string): void {
    store.commit(() => {
      requests.routeByPrompt(requestId);
      const request = requests.find(requestId);
      if (request?.outcome) hooks.outcome.run(request, request.outcome);
    });
  }

  function settle(row: CardRow, settlement: Settlement): void {
    if (!cards.settle(row.id, settlement, now())) throw alreadySettled(settledCardOf(mustFind(row.id)));
    announceSettled(row.id);
    hooks.changed.run(row.conversation_id);
  }

  function requestOf(row: CardRow): StoredRequest {
    const request = requests.find(row.request_id);
    if (!request) throw new Error(`Card ${row.id} has no request`);
    return request;
  }

  function conclude(request: CardRequest, outcome: Outcome): void {
    requests.setOutcome(request.id, outcome);
    hooks.outcome.run(request, outcome);
    store.afterCommit(() => concluded.dispatchEvent(new Event(request.id)));
  }

  function finish(request: CardRequest, delivery: Delivery, reason?: string): void {
    requests.setDone(request.id);
    for (const row of cards.ofRequest(request.id)) {
      if (row.status !== "answered" || row.delivery === delivery || row.delivery === "delivered") continue;
      cards.setDelivery(row.id, delivery, reason);
      announceSettled(row.id);
    }
    hooks.changed.run(request.conversationId);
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

  /** Resolves with nothing if `signal` aborts first. */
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
    /** Each listener runs inside the transaction. */
    on: {
      /** An outcome that it returns settles the request without a card. */
      raising: hooks.raising.add,
      /** It may add to the card, which has yet to be stored. */
      showing: hooks.showing.add,
      /** It may refuse the answer by throwing. */
      answering: hooks.answering.add,
      outcome: hooks.outcome.add,
      delivered: hooks.delivered.add,
      changed: hooks.changed.add,
    },
    raise,
    answer,
    settleAs,
    refresh,
    delivered,
    retractDelivery,
    retractWords,
    close,
    routeByPrompt,
    expireOverdue,
    outcome,
    request: requests.find,
    /** The request that a card shows. */
    requestOf: (cardId: string): StoredRequest | undefined =>
      requests.find(cards.find(cardId)?.request_id ?? ""),
    unfinished: requests.unfinished,
    openAsks: requests.openAsks,
    counts: cards.counts,
    countOpen: cards.countOpen,
    /** Each has only the first part of a long detail. */
    listOpen: (): Card[] => cards.open().map(cardOf).map(briefCard),
    listOpenWhole: (): Card[] => cards.open().map(cardOf).map(wholeCard),
    find: (cardId: string): Card | SettledCard => openOrSettled(mustFind(cardId)),
    findBrief: (cardId: string): Card => briefCard(cardOf(mustFind(cardId))),
    /** `part` counts from 1. Undefined past the end. */
    detailPart: (cardId: string, part: number): string | undefined =>
      detailPart(cardOf(mustFind(cardId)), part),
    /** Those that are open, or were settled since then. Oldest first. */
    listAsks: (settledSince: number): (Card | SettledCard)[] => cards.asks(settledSince).map(openOrSettled),
    /** Oldest first. */
    settledQuestions: (conversationId: string): SettledCard[] =>
      cards
        .settledIn(conversationId)
        .map(settledCardOf)
        .filter(({ kind }) => kind === "question"),
    history(limit: number, cursor?: string): { cards: SettledCard[]; nextCursor?: string } {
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
    answered: `Already answered on ${card.answeredBy}: ${card.inWords ?? card.answer}`,
    expired: "This card has expired. Send the agent a message instead.",
    closed: `This card was closed. ${card.reason}`,
  }[card.status];
  return new Refusal("card_closed", message, { card });
}
