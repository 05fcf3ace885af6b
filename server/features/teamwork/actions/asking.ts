// An ask is a question for the owner that does not block the agent. A hidden watch delivers its answer.
import * as z from "zod";
import { type Card, DISMISSED, type SettledCard, WITHDRAWN } from "../../../../shared/cards/cards.ts";
import { count } from "../../../../shared/text/count.ts";
import type { StoredRequest } from "../../../core/cards/request-table.ts";
import { deriveId } from "../../../platform/store/commands.ts";
import { type ActionContext, mutation, query } from "../action.ts";
import type { TeamworkDeps } from "../deps.ts";
import { Failure } from "../failure.ts";
import { maskAndClip } from "../masking.ts";
import { findPromptable, findSession, targetOf } from "../sessions.ts";
import type { Watch } from "../watches/watch-table.ts";
import { id, listOf, oneOf, text } from "./fields.ts";

const MOST_PENDING = 20;
const SETTLED_SHOWN_MS = 24 * 3600_000;
const ANSWER_CHARACTERS = 8000;

const askInput = z.object({
  question: text(500),
  options: listOf(text(200), 8).optional(),
  recommendation: text(500).optional(),
  detail: text(2000).optional(),
  urgency: oneOf(["normal", "now"]).optional(),
  session: id.optional(),
});

export const ask = mutation({
  hint: "asks the owner without blocking; the answer wakes you",
  input: askInput,
  level: "prompt",
  freeOnOwnSession: true,
  relay: "optional",
  worksWhenDisabled: true,
  wakesCaller: true,
  inspect(deps, input, context) {
    if (context.peer && !input.session)
      throw new Failure("INVALID_INPUT", "session: required on another relay.");
    const row = findPromptable(deps, input.session ?? context.sender.conversationId);
    if (deps.cards.openAsks(row.id).length >= MOST_PENDING) {
      throw new Failure(
        "QUESTION_LIMIT",
        `${MOST_PENDING} asks are pending there. Wait for answers, or withdraw some.`,
      );
    }
    return targetOf(deps, row, context);
  },
  run(deps, input, context, { session }) {
    const cursor = deps.events.latest();
    const options = [...new Set(input.options)].map((label) => ({ label }));
    const question = {
      question: input.question,
      note: noteOf(input, context, session),
      options,
      multiSelect: false,
    };
    deps.conversations.raiseCard({
      id: context.id,
      conversationId: session,
      route: "event",
      body: { kind: "ask", question, urgent: input.urgency === "now", asker: context.senderKey },
    });
    const cardId = deriveId(context.id, 0);
    watchForAnswer(deps, { askId: cardId, watcher: session, cursor }, session);
    return {
      summary: "It is posted. Carry on; the answer will wake you.",
      question_id: cardId,
      session,
      status: "pending",
      cursor,
    };
  },
  async aroundRun(deps, _input, { sender, client, run }) {
    const { cursor, ...result } = await run();
    const watch = {
      askId: String(result.question_id),
      watcher: sender.conversationId,
      peerId: client.peerId,
    };
    watchForAnswer(deps, { ...watch, cursor: Number(cursor) }, String(result.session));
    return result;
  },
});

function noteOf(
  { detail, recommendation }: z.infer<typeof askInput>,
  { sender, peer, senderKey }: ActionContext,
  session: string,
): string | undefined {
  const where = peer ? ` on ${peer.name}` : "";
  const asker = senderKey !== session && `Asked by the agent of “${sender.title}”${where}.`;
  return (
    [asker, detail, recommendation && `Recommended: ${recommendation}`].filter(Boolean).join("\n\n") ||
    undefined
  );
}

function watchForAnswer(
  { watches }: TeamworkDeps,
  watch: Pick<Watch, "watcher" | "peerId" | "cursor"> & { askId: string },
  session: string,
): void {
  const id = deriveId(watch.askId, watch.watcher);
  if (watches.find(id)) return;
  watches.add({ id, ...watch, createdAt: Date.now(), sessions: [session], titles: {}, events: [] });
}

export const listQuestions = query({
  input: z.object({ session: id.optional() }),
  level: "read",
  relay: "optional",
  worksWhenDisabled: true,
  run(deps, { session }, { senderKey }) {
    const id = session && findSession(deps, session).id;
    const isOwn = (card: Card | SettledCard): boolean =>
      card.conversationId === senderKey || askerOf(deps.cards.requestOf(card.id)) === senderKey;
    const found = deps.cards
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
  const answer = card.answer && maskAndClip(card.answer, ANSWER_CHARACTERS);
  return { ...asked, status: closedAs ?? card.status, answer, settledAt: card.settledAt };
}

export const withdraw = mutation({
  hint: "your ask",
  input: z.object({ question_id: id }),
  level: "read",
  relay: "optional",
  worksWhenDisabled: true,
  inspect(deps, { question_id }, context) {
    const request = deps.cards.requestOf(question_id);
    if (!request || askerOf(request) !== context.senderKey) {
      throw new Failure("NOT_FOUND", "No ask of yours has that question_id. See list_questions.");
    }
    return targetOf(deps, findSession(deps, request.conversationId), context);
  },
  run({ cards }, { question_id }) {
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
