// Stopping a turn, or all that a conversation has going. All of it runs inside the caller's transaction.
import type { StopRequest } from "../../../shared/conversations/commands.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { CommandSender } from "../../platform/store/commands.ts";
import { closeCards, STOPPED } from "./answer-delivery.ts";
import type { Context } from "./context.ts";
import { isOvertaken } from "./late-commands.ts";
import type { Prompt } from "./queue.ts";
import { holdQueue } from "./queue-hold.ts";
import { mustFind } from "./summary.ts";
import { discard, dismissWorker, endTurn } from "./turn-end.ts";

const STOP_DEADLINE_MS = 5000;

/** True if a turn is now stopping. */
export function stop(
  context: Context,
  conversationId: string,
  request: Omit<StopRequest, "id"> = {},
  sender?: CommandSender,
): boolean {
  const { turns } = context;
  const { turnId, seen } = request;
  mustFind(context, conversationId);
  const turn = turns.running(conversationId);
  const namesIt = turn !== undefined && turn.id === turnId;
  const namesAnother = turnId !== undefined && !namesIt;
  if (namesAnother && seen === undefined) return false;
  if (!namesIt && sender && isOvertaken(context, conversationId, "work", { ...sender, seen })) {
    const text = "A Stop arrived late, after another device had asked for more. It stopped nothing.";
    context.transcript.notice(conversationId, "warning", text);
    return false;
  }
  if (request.hold) {
    holdQueue(context, conversationId, "stopped");
    context.supervisor.send(conversationId, { type: "hold" });
  }
  if (namesAnother && !turn) return false;

  if (turn?.stop_by === null) {
    turns.setStopBy(turn.id, context.now() + STOP_DEADLINE_MS);
    context.supervisor.send(conversationId, { type: "stop", turnId: turn.id });
  }
  for (const prompt of stoppedPrompts(context, conversationId, turn !== undefined)) {
    if (request.hold && prompt.delivery !== "first") context.queue.putBack(prompt);
    else discard(context, prompt, "stopped");
  }
  if (request.tasks) {
    if (turn) endTurn(context, turn, { outcome: "stopped" });
    endTasks(context, conversationId);
  }
  closeCards(context, conversationId, STOPPED);
  context.table.update(conversationId, { paused_until: null });
  context.changed(conversationId);
  return turn !== undefined;
}

/** False if the task has ended already. */
export function stopTask(context: Context, conversationId: string, itemId: string): boolean {
  mustFind(context, conversationId);
  const item = context.transcript.find(conversationId, itemId);
  if (item?.kind !== "task")
    throw new Refusal("not_found", "There is no such task. It may have been undone.");
  const { status, stopId } = item.task;
  if (status !== "running") return false;
  if (!stopId)
    throw new Refusal("conflict", "This task cannot be stopped by itself. Stop tasks ends them all.");
  context.supervisor.send(conversationId, { type: "stop_task", stopId });
  return true;
}

/** Ends the agent. When resumed it would restart the timers in its history, so timers are turned off. */
function endTasks(context: Context, conversationId: string): void {
  const tasks = context.transcript.runningTasks(conversationId);
  if (tasks.some((item) => item.kind === "task" && item.task.kind === "timer"))
    turnOffTimers(context, conversationId);
  dismissWorker(context, conversationId);
}

export function turnOffTimers({ table, transcript }: Context, conversationId: string): void {
  table.update(conversationId, { timers_off: 1 });
  transcript.notice(
    conversationId,
    "info",
    "Timers stopped. The agent can set no more in this conversation.",
  );
}

/** The messages that Stop discards: in a turn, those that were to steer it; between turns, the one about to run. */
function stoppedPrompts({ queue, cards }: Context, conversationId: string, isInTurn: boolean): Prompt[] {
  const waiting = queue.waiting(conversationId);
  if (isInTurn) return waiting.filter(({ delivery }) => delivery === "steer");
  if (cards.counts(conversationId).blocking > 0) return [];
  // The relay's own continuation is not in the transcript, so the owner could not cancel it if it were held.
  const next = waiting[0]?.delivery === "first" ? waiting[0] : queue.next(conversationId);
  return next ? [next] : [];
}

/** Ends everything that is going on in a conversation, at once. Asks stay, as no agent waits on them. */
export function shutDown(context: Context, conversationId: string, reason: string): void {
  closeCards(context, conversationId, reason);
  for (const prompt of context.queue.waiting(conversationId)) discard(context, prompt, "stopped");
  const turn = context.turns.running(conversationId);
  if (turn) endTurn(context, turn, { outcome: "stopped" });
  context.table.update(conversationId, { paused_until: null });
  endTasks(context, conversationId);
}
