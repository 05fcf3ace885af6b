// Stopping a turn, or all that a conversation has going. All of it runs inside the caller's transaction.
import type { StopRequest } from "../../../shared/conversations/conversations.ts";
import type { Answerer } from "../cards/card-table.ts";
import type { Parts } from "./parts.ts";
import type { Prompt } from "./queue.ts";
import { holdQueue } from "./queue-hold.ts";
import { mustFind } from "./summary.ts";
import { discard, dismissWorker, endTurn, STOPPED } from "./turn-end.ts";
import { isOvertaken } from "./wishes.ts";

const STOP_DEADLINE_MS = 5000;

/** True if a turn is now stopping. */
export function stop(
  parts: Parts,
  conversationId: string,
  wish: Omit<StopRequest, "id"> = {},
  sender?: Answerer,
): boolean {
  const { turns } = parts;
  const { turnId, seen } = wish;
  mustFind(parts, conversationId);
  const turn = turns.running(conversationId);
  const namesIt = turn !== undefined && turn.id === turnId;
  const namesAnother = turnId !== undefined && !namesIt;
  if (namesAnother && seen === undefined) return false;
  if (!namesIt && sender && isOvertaken(parts, conversationId, "work", { ...sender, seen })) {
    const text = "A Stop arrived late, after another device had asked for more. It stopped nothing.";
    parts.transcript.notice(conversationId, "warning", text);
    return false;
  }
  if (wish.hold) {
    holdQueue(parts, conversationId, "stopped");
    parts.supervisor.send(conversationId, { type: "hold" });
  }
  if (namesAnother && !turn) return false;

  if (turn?.stop_by === null) {
    turns.setStopBy(turn.id, Date.now() + STOP_DEADLINE_MS);
    parts.supervisor.send(conversationId, { type: "stop", turnId: turn.id });
  }
  for (const prompt of stoppedPrompts(parts, conversationId, turn !== undefined)) {
    if (wish.hold && prompt.delivery !== "first") parts.queue.putBack(prompt);
    else discard(parts, prompt, "stopped");
  }
  if (wish.tasks) {
    if (turn) endTurn(parts, turn, { outcome: "stopped" });
    endTasks(parts, conversationId);
  }
  closeCards(parts, conversationId, STOPPED);
  parts.table.update(conversationId, { paused_until: null });
  parts.changed(conversationId);
  return turn !== undefined;
}

/** Ends the agent. Resumed, it would revive its timers from its history, so they are turned off. */
function endTasks(parts: Parts, conversationId: string): void {
  const { transcript, table } = parts;
  if (
    transcript.runningTasks(conversationId).some((item) => item.kind === "task" && item.task.kind === "timer")
  ) {
    table.update(conversationId, { timers_off: 1 });
    transcript.notice(
      conversationId,
      "info",
      "Timers stopped. The agent can set no more in this conversation.",
    );
  }
  dismissWorker(parts, conversationId);
}

/** Messages meant for the turn go with it. Between turns, Stop is for the prompt that was about to run. */
function stoppedPrompts({ queue, cards }: Parts, conversationId: string, isInTurn: boolean): Prompt[] {
  const waiting = queue.waiting(conversationId);
  if (isInTurn) return waiting.filter(({ delivery }) => delivery === "steer");
  if (cards.counts(conversationId).blocking > 0) return [];
  // The relay's own continuation is not in the transcript, so the owner could not cancel it if it were held.
  const next = waiting[0]?.delivery === "first" ? waiting[0] : queue.next(conversationId);
  return next ? [next] : [];
}

/** Ends everything that is going on in a conversation, at once. Asks stay, as no agent waits on them. */
export function shutDown(parts: Parts, conversationId: string, reason: string): void {
  closeCards(parts, conversationId, reason);
  for (const prompt of parts.queue.waiting(conversationId)) discard(parts, prompt, "stopped");
  const turn = parts.turns.running(conversationId);
  if (turn) endTurn(parts, turn, { outcome: "stopped" });
  parts.table.update(conversationId, { paused_until: null });
  endTasks(parts, conversationId);
}

/** An answer that is already queued as a prompt is no card any more, and stays. */
function closeCards({ cards }: Parts, conversationId: string, reason: string): void {
  for (const { id, route, state } of cards.unfinished(conversationId)) {
    if (route !== "prompt" || state === "open") cards.close(id, reason);
  }
}
