// Where cards meet conversations: how a card comes in, and how its outcome gets to the agent.
import { MODE_AFTER_PLAN, TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { CardHost } from "../cards/cards.ts";
import { answersAsText, type CardRequest, type Outcome } from "../cards/requests.ts";
import { ATTACHED } from "./conversation-table.ts";
import type { Parts } from "./parts.ts";
import { holdQueue, passesHold } from "./queue-hold.ts";
import { mustFind, providerLabel } from "./summary.ts";
import { STOPPED } from "./turn-end.ts";
import { chooseMode, noteWish } from "./wishes.ts";

/** In a reboot an agent may withdraw its question a moment before its worker goes. */
const WITHDRAWAL_GRACE_MS = 1500;

export function createCardHost(parts: Parts): CardHost {
  return {
    describe(conversationId) {
      const row = mustFind(parts, conversationId);
      const asker = row.provider === ATTACHED ? "Agent" : providerLabel(parts, row);
      return {
        conversationTitle: row.title,
        asker,
        mode: parts.turns.running(conversationId)?.mode ?? row.mode,
      };
    },
    cardsChanged: parts.changed,
    onModeChosen(conversationId, mode, by) {
      chooseMode(parts, conversationId, mode, by);
      noteWish(parts, conversationId, "work", by);
    },
    onDelivered({ id, turnId, body }) {
      if (turnId && !asksForTrust(body)) parts.turns.setUnheard(turnId, id);
    },
    onOutcome(request, outcome) {
      // Waiting for the owner is not silence.
      if (request.turnId) parts.turns.setLastOutput(request.turnId, Date.now());
      if (request.body.kind === "approval" && request.body.trusts && outcome.kind === "allowed")
        parts.trustedProjects.add(request.body.trusts);
      if (request.route === "prompt") sendAsPrompt(parts, request, outcome);
      if (request.route === "worker" && outcome.kind !== "decision") {
        parts.supervisor.send(request.conversationId, { type: "answer", requestId: request.id, outcome });
      }
    },
  };
}

/** The worker asks this before the agent has its prompt, so the agent neither sends it nor reads the answer. */
export function asksForTrust(body: CardRequest["body"]): boolean {
  return body.kind === "approval" && body.trusts !== undefined;
}

/** Brings a conversation to the top for a new card, and names the turn that the card belongs to. */
export function receiveCard(parts: Parts, conversationId: string): { turnId?: string } {
  const turn = parts.turns.running(conversationId);
  if (turn?.stop_by) throw new Refusal("conflict", STOPPED);
  parts.store.commit(() => {
    parts.table.update(conversationId, { archived: 0 });
    parts.table.markActive(conversationId);
    if (turn?.unheard) parts.turns.setUnheard(turn.id, null);
  }, "lazy");
  return { turnId: turn?.id };
}

export function withdraw({ cards, alarms }: Parts, requestId: string): void {
  const close = (): void => {
    if (cards.request(requestId)?.route !== "prompt")
      cards.close(requestId, "The agent stopped waiting for it.");
  };
  const request = cards.request(requestId);
  if (request?.turnId && request.body.kind === "question") {
    alarms.set(`withdraw-${requestId}`, Date.now() + WITHDRAWAL_GRACE_MS, close);
  } else close();
}

function sendAsPrompt(parts: Parts, request: CardRequest, outcome: Outcome): void {
  const { queue, cards } = parts;
  const { id: requestId, conversationId } = request;
  const followUp = followUpOf(outcome);
  if (followUp) {
    const { text, mode } = followUp;
    queue.add({
      id: deriveId(requestId, "prompt"),
      conversationId,
      text,
      delivery: "first",
      settings: { mode },
      requestId,
      passesHold: passesHold(mustFind(parts, conversationId)),
    });
  } else if (outcome.kind === "decision") stopPlan(parts, request, outcome.feedback);
  else if (outcome.kind === "closed") cards.close(requestId, outcome.reason);
  else cards.close(requestId, "Nobody answered in time.");
}

/** Stop starts no turn, so words that came with it wait as a held message, for the owner to send or take back. */
function stopPlan(parts: Parts, { id, conversationId }: CardRequest, text: string | undefined): void {
  parts.cards.delivered(id);
  if (!text) return;
  parts.queue.add({ id: deriveId(id, "prompt"), conversationId, text, delivery: "queue", settings: {} });
  holdQueue(parts, conversationId, "stopped");
}

/** Undefined when there is nothing to wake the agent for. */
function followUpOf(outcome: Outcome): { text: string; mode?: Mode } | undefined {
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
