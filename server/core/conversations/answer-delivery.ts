// How a card comes into a conversation, and how its answer gets back to the agent, once.
//
// A request's `route` says how its outcome travels:
//   worker  as a command to the worker, which holds the agent's own permission request or question
//   call    as the result of one of Beckon's tools; the waiting call fetches it
//   prompt  as a new prompt, because no turn waits for it: a plan, or a question whose agent has gone
//   terminal  to the hook of a terminal program, which features/handover looks after
//   event   to whoever watches it; nobody waits, so the card does not block

import { MODE_AFTER_PLAN, modeChosenBy, TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import { MAY_BE_UNREAD } from "../../../shared/cards/doubtful-delivery.ts";
import type { TurnOutcome } from "../../../shared/conversations/conversations.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { CardHeader } from "../cards/cards.ts";
import { answersAsText, type CardRequest, type Outcome } from "../cards/requests.ts";
import type { Context } from "./context.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import { chooseMode, recordChoice } from "./late-commands.ts";
import { showDecision } from "./plans.ts";
import { holdQueue, passesHold } from "./queue-hold.ts";
import { mustFind, providerLabel } from "./summary.ts";
import type { TurnRow } from "./turn-table.ts";

export const STOPPED = "The turn was stopped.";

const CLOSING_REASONS: Record<TurnOutcome, string> = {
  finished: "The agent ended its turn without waiting.",
  stopped: STOPPED,
  failed: "The turn failed.",
  interrupted: "The turn was interrupted.",
};

/** In a reboot, an agent may withdraw its question a moment before its worker dies. The question should stay. */
const WITHDRAWAL_GRACE_MS = 1500;
/** A bridge's receipt travels apart from the worker's output, and may arrive just after the turn's end. */
const RECEIPT_GRACE_MS = 3000;
/** An attached agent that is still there takes its answer at once, or within a second of a restart. */
const COLLECTION_GRACE_MS = 5000;
const POLLING_GRACE_MS = 10 * 60_000;

/** Shows a request's first card, and brings its conversation to the top. It is refused once the turn is stopping. */
export function raiseCard(context: Context, request: Omit<CardRequest, "turnId">): void {
  const { store, table, turns, cards } = context;
  const { conversationId } = request;
  const isAwaited = request.route !== "prompt" && request.route !== "event";
  const turn = isAwaited ? turns.running(conversationId) : undefined;
  if (turn?.stop_by) throw new Refusal("conflict", STOPPED);
  store.commit(() => {
    cards.raise({ ...request, turnId: turn?.id }, headerOf(context, conversationId));
    if (isAwaited) table.update(conversationId, { archived: 0 });
    table.markActive(conversationId);
    // An agent that asks again has read its last answer.
    if (turn?.unconfirmed_answer) turns.setUnconfirmedAnswer(turn.id, null);
  });
}

function headerOf(context: Context, conversationId: string): CardHeader {
  const row = mustFind(context, conversationId);
  return {
    conversationTitle: row.title,
    asker: row.provider === ATTACHED ? "Agent" : providerLabel(context, row),
    mode: row.lent ? "ask" : (context.turns.running(conversationId)?.mode ?? row.mode),
  };
}

/** The agent no longer waits for this request. */
export function withdrawCard({ cards, alarms, now }: Context, requestId: string): void {
  const close = (): void => {
    if (cards.request(requestId)?.route !== "prompt")
      cards.close(requestId, "The agent stopped waiting for it.");
  };
  const request = cards.request(requestId);
  if (request?.turnId && request.body.kind === "question") {
    alarms.set(`withdraw-${requestId}`, now() + WITHDRAWAL_GRACE_MS, close);
  } else close();
}

/** Sends each outcome on its way, in the transaction that stores it. */
export function deliverAnswers(context: Context): void {
  const { cards, turns, supervisor } = context;
  cards.on.changed(context.changed);
  cards.on.answering(({ conversationId, route }, card, answer, by) => {
    const mode = modeChosenBy(card, answer);
    if (!mode || route === "terminal") return;
    chooseMode(context, conversationId, mode, by);
    recordChoice(context, conversationId, "work", by);
  });
  cards.on.outcome((request, outcome) => {
    // The time spent waiting for the owner does not count as the agent's silence.
    if (request.turnId) turns.setLastOutput(request.turnId, context.now());
    if (request.route === "prompt" && request.body.kind === "plan" && outcome.kind === "decision")
      showDecision(context, request.conversationId, request.body, outcome);
    if (request.route === "prompt") sendAsPrompt(context, request, outcome);
    if (request.route === "worker" && outcome.kind !== "decision") {
      supervisor.send(request.conversationId, { type: "answer", requestId: request.id, outcome });
    }
  });
  cards.on.delivered(({ id, turnId, body }) => {
    if (turnId && !asksForTrust(body)) turns.setUnconfirmedAnswer(turnId, id);
  });
}

/** The worker asks for trust before the agent has its prompt, so the agent neither asks this nor reads the answer. */
export function asksForTrust(body: CardRequest["body"]): boolean {
  return body.kind === "approval" && body.trusts !== undefined;
}

/** Whether the agent is blocked on a card, or on an answer that is on its way. */
export function isAgentWaiting({ cards }: Context, conversationId: string): boolean {
  return cards.unfinished(conversationId).some(({ route }) => route !== "prompt");
}

interface GracePeriod {
  graceMs: number;
  giveUp(): void;
}

/** Answers that an agent with no running turn has yet to take. If it takes one after all, the card is corrected. */
export function uncollectedAnswers({ cards }: Context, row: ConversationRow): GracePeriod | undefined {
  const pending = cards.unfinished(row.id).filter(({ state }) => state === "pending");
  const within = (graceMs: number, due: CardRequest[], reason: string): GracePeriod | undefined =>
    due.length === 0
      ? undefined
      : {
          graceMs,
          giveUp() {
            for (const { id } of due) cards.close(id, reason);
          },
        };

  if (row.provider !== ATTACHED) {
    const ofEndedTurn = pending.filter(({ route, turnId }) => route !== "prompt" && turnId);
    return within(RECEIPT_GRACE_MS, ofEndedTurn, "The agent ended its turn without taking the answer.");
  }
  const gone = "The agent has not come back for the answer.";
  const unpolled = pending.filter(({ body }) => !("polled" in body && body.polled));
  return within(COLLECTION_GRACE_MS, unpolled, gone) ?? within(POLLING_GRACE_MS, pending, gone);
}

/** The agent has died. If it showed no sign of life after its last answer, it may never have read that answer. */
export function retractLastDelivery({ cards }: Context, turn: TurnRow | undefined): void {
  if (!turn?.unconfirmed_answer) return;
  cards.retractDelivery(turn.unconfirmed_answer, MAY_BE_UNREAD);
}

/**
 * The agent has died in a turn, and its worker lives. A receipt is sent before an answer is handed over, so the agent
 * never had one that is still pending. A question's goes to the next agent as a prompt. An approval's does not, because
 * the call that it was about has gone.
 */
export function forwardUntakenAnswers({ cards }: Context, turn: TurnRow): void {
  for (const { id, turnId, state, body } of cards.unfinished(turn.conversation_id))
    if (turnId === turn.id && state === "pending" && body.kind === "question") cards.routeByPrompt(id);
}

/** Closes the cards that an agent was waiting on. A question outlives an interruption, and its answer becomes a prompt. */
export function releaseRequests({ cards }: Context, conversationId: string, outcome: TurnOutcome): void {
  for (const request of cards.unfinished(conversationId)) {
    if (request.route === "prompt") continue;
    const mayStillGetReceipt =
      outcome === "finished" && request.route === "call" && request.state === "pending";
    if (mayStillGetReceipt) continue;
    if (outcome === "interrupted" && request.body.kind === "question") cards.routeByPrompt(request.id);
    else cards.close(request.id, CLOSING_REASONS[outcome]);
  }
}

/** Closes every blocking card, as Stop does. An answer that is already queued as a prompt is no card, and stays. */
export function closeCards({ cards }: Context, conversationId: string, reason: string): void {
  for (const { id, route, state } of cards.unfinished(conversationId)) {
    if (route !== "prompt" || state === "open") cards.close(id, reason);
  }
}

/** Settles the answer that a turn's prompt carried, if it carried one, by how that turn went. */
export function settleCarriedAnswer(
  { cards, queue }: Context,
  turnId: string,
  outcome: TurnOutcome | "replying",
): void {
  const requestId = queue.find(turnId)?.requestId;
  if (!requestId) return;
  if (outcome === "finished" || outcome === "replying") cards.delivered(requestId);
  else cards.close(requestId, CLOSING_REASONS[outcome]);
}

function sendAsPrompt(context: Context, request: CardRequest, outcome: Outcome): void {
  const { queue, cards } = context;
  const { id: requestId, conversationId } = request;
  const prompt = promptFor(outcome);
  if (prompt) {
    const { text, mode } = prompt;
    queue.add({
      id: deriveId(requestId, "prompt"),
      conversationId,
      text,
      delivery: "first",
      settings: { mode },
      requestId,
      passesHold: passesHold(mustFind(context, conversationId)),
    });
  } else if (outcome.kind === "decision") stopPlan(context, request, outcome.feedback);
  else if (outcome.kind === "closed") cards.close(requestId, outcome.reason);
  else cards.close(requestId, "Nobody answered in time.");
}

/** Stop starts no turn, so words that came with it wait as a held message, for the owner to send or take back. */
function stopPlan(context: Context, { id, conversationId }: CardRequest, text: string | undefined): void {
  context.cards.delivered(id);
  if (!text) return;
  context.cards.retractWords(id, "Stop starts no turn, so they were kept as a message for you to send.");
  context.queue.add({ id: deriveId(id, "prompt"), conversationId, text, delivery: "queue", settings: {} });
  holdQueue(context, conversationId, "stopped");
}

/** Undefined when there is nothing to wake the agent for. */
function promptFor(outcome: Outcome): { text: string; mode?: Mode } | undefined {
  if (outcome.kind === "answers") {
    if (outcome.answers.every(({ answer }) => answer === TIMEOUT_LINE)) return undefined;
    const lead =
      "Your last turn was interrupted while you waited for the owner. They have answered; go on from there.";
    return { text: `${lead}\n\n${answersAsText(outcome.answers)}` };
  }
  if (outcome.kind !== "decision" || outcome.effect === "stop") return undefined;
  const mode = MODE_AFTER_PLAN[outcome.effect];
  if (outcome.effect === "revise")
    return { text: `Revise the plan, and make no changes yet. The owner says:\n\n${outcome.feedback}`, mode };
  const note = outcome.feedback ? ` They add:\n\n${outcome.feedback}` : "";
  return { text: `The owner has approved your plan. Implement it now.${note}`, mode };
}
