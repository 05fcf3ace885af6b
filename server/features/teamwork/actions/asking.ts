// Asks: questions that do not block. A hidden watch carries each answer to those who wait for it.
import { type Card, DISMISSED, type SettledCard, WITHDRAWN } from "../../../../shared/cards/cards.ts";
import { count } from "../../../../shared/text/count.ts";
import type { StoredRequest } from "../../../core/cards/request-table.ts";
import { deriveId } from "../../../platform/store/commands.ts";
import { action, type Visit } from "../action.ts";
import { Failure } from "../failure.ts";
import type { Input } from "../parameters.ts";
import type { Parts } from "../parts.ts";
import { findPromptable, findSession, targetOf } from "../sessions.ts";
import { clipMiddle } from "../text.ts";
import type { Watch } from "../watches/watch-table.ts";

const MOST_PENDING = 20;
const SETTLED_SHOWN_MS = 24 * 3600_000;
const ANSWER_CHARACTERS = 8000;

export const ask = action({
  hint: "asks the owner without blocking; the answer wakes you",
  needs: ["question"],
  takes: ["options", "recommendation", "detail", "urgency", "session"],
  level: "prompt",
  freeOnOwn: true,
  relay: "either",
  needsNoSwitch: true,
  wakes: true,
  inspect(parts, input, visit) {
    if (visit.peer && !input.session)
      throw new Failure("INVALID_INPUT", "session: required on another relay.");
    const row = findPromptable(parts, input.session ?? visit.sender.conversationId);
    if (parts.cards.openAsks(row.id).length >= MOST_PENDING) {
      throw new Failure(
        "QUESTION_LIMIT",
        `${MOST_PENDING} asks are pending there. Wait for answers, or withdraw some.`,
      );
    }
    return targetOf(parts, row, visit);
  },
  change(parts, input, visit, { session }) {
    const cursor = parts.events.latest();
    const options = [...new Set(input.options)].map((label) => ({ label }));
    const question = {
      question: input.question,
      note: noteOf(input, visit, session),
      options,
      multiSelect: false,
    };
    parts.conversations.raiseCard({
      id: visit.id,
      conversationId: session,
      route: "event",
      body: { kind: "ask", question, urgent: input.urgency === "now", asker: visit.key },
    });
    const cardId = deriveId(visit.id, 0);
    awaitAnswer(parts, { askId: cardId, watcher: session, cursor }, session);
    return {
      summary: "It is posted. Carry on; the answer will wake you.",
      question_id: cardId,
      session,
      status: "pending",
      cursor,
    };
  },
  finish(parts, _input, { sender, place }, { cursor, ...result }) {
    const watch = { askId: String(result.question_id), watcher: sender.conversationId, peerId: place.peerId };
    awaitAnswer(parts, { ...watch, cursor: Number(cursor) }, String(result.session));
    return result;
  },
});

function noteOf(
  { detail, recommendation }: Input,
  { sender, peer, key }: Visit,
  session: string,
): string | undefined {
  const where = peer ? ` on ${peer.name}` : "";
  const asker = key !== session && `Asked by the agent of “${sender.title}”${where}.`;
  return (
    [asker, detail, recommendation && `Recommended: ${recommendation}`].filter(Boolean).join("\n\n") ||
    undefined
  );
}

function awaitAnswer(
  { watches }: Parts,
  watch: Pick<Watch, "watcher" | "peerId" | "cursor"> & { askId: string },
  session: string,
): void {
  const id = deriveId(watch.askId, watch.watcher);
  if (watches.find(id)) return;
  watches.add({ id, ...watch, createdAt: Date.now(), sessions: [session], titles: {}, events: [] });
}

export const listQuestions = action({
  needs: [],
  takes: ["session"],
  level: "read",
  relay: "either",
  needsNoSwitch: true,
  look(parts, { session }, { key }) {
    const id = session && findSession(parts, session).id;
    const isOwn = (card: Card | SettledCard): boolean =>
      card.conversationId === key || askerOf(parts.cards.requestOf(card.id)) === key;
    const found = parts.cards
      .listAsks(Date.now() - SETTLED_SHOWN_MS)
      .filter((card) => (id ? card.conversationId === id : isOwn(card)));
    return {
      summary: `${count(found.length, "ask")}, pending or settled within a day.`,
      questions: found.map(describeAsk),
    };
  },
});

function askerOf(request: StoredRequest | undefined): string | undefined {
  return request?.body.kind === "ask" ? request.body.asker : undefined;
}

function describeAsk(card: Card | SettledCard): object {
  const asked = { question_id: card.id, session: card.conversationId, question: card.question };
  if (!("status" in card)) return { ...asked, status: "pending" };
  const closedAs = { [DISMISSED]: "dismissed", [WITHDRAWN]: "withdrawn" }[card.reason ?? ""];
  const answer = card.answer && clipMiddle(card.answer, ANSWER_CHARACTERS);
  return { ...asked, status: closedAs ?? card.status, answer, settledAt: card.settledAt };
}

export const withdraw = action({
  hint: "your ask",
  needs: ["question_id"],
  takes: [],
  level: "read",
  relay: "either",
  needsNoSwitch: true,
  inspect(parts, { question_id }, visit) {
    const request = parts.cards.requestOf(question_id);
    if (!request || askerOf(request) !== visit.key) {
      throw new Failure("NOT_FOUND", "No ask of yours has that question_id. See list_questions.");
    }
    return targetOf(parts, findSession(parts, request.conversationId), visit);
  },
  change({ cards }, { question_id }) {
    const request = cards.requestOf(question_id);
    const isOpen = request?.state === "open";
    if (isOpen) cards.close(request.id, WITHDRAWN);
    const card = cards.listAsks(0).find(({ id }) => id === question_id);
    return {
      summary: isOpen ? "It is withdrawn." : "It was settled already.",
      question: card && describeAsk(card),
    };
  },
});
