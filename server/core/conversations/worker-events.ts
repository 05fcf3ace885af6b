// What workers report, applied to their conversations.

import type { AgentFacts, AgentRequest, Retry, Task } from "../../../shared/agents/agent.ts";
import type { WorkerEvent } from "../../../shared/agents/worker.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { endOf } from "../../../shared/text/clip.ts";
import type { WorkerLoss } from "../../agents/supervisor/supervisor.ts";
import type { Worker } from "../../agents/supervisor/worker-table.ts";
import { iso } from "../../platform/store/time.ts";
import { withActivity } from "./activity.ts";
import {
  asksForTrust,
  forwardUntakenAnswers,
  raiseCard,
  releaseRequests,
  retractLastDelivery,
  settleCarriedAnswer,
  withdrawCard,
} from "./answer-delivery.ts";
import type { Context } from "./context.ts";
import { clearHeadStart, passesHeadStart } from "./head-start.ts";
import { followAgent } from "./managing.ts";
import { mustFind } from "./summary.ts";
import { beginCounting, chargeTurn } from "./turn-cost.ts";
import { dismissWorker, endTurn } from "./turn-end.ts";
import { adoptTurn } from "./turn-start.ts";

/** How far behind a turn's `lastOutputAt` may be. */
const OUTPUT_PRECISION_MS = 10_000;
const TASK_SUMMARY_CHARACTERS = 300;

export function followWorkers(context: Context): void {
  const { on } = context.supervisor;
  on.event((worker, event) => {
    if (passesHeadStart(context, worker.conversationId, event)) apply(context, worker, event);
  });
  on.loss((conversationId, loss) => {
    if (!context.headStarts.has(conversationId)) workerLost(context, conversationId, loss);
  });
  on.gone((conversationId) => {
    clearHeadStart(context, conversationId);
    context.changed(conversationId);
  });
}

function apply(context: Context, worker: Worker, event: WorkerEvent): void {
  const { transcript, table } = context;
  const { conversationId } = worker;
  const itemId = (key: string): string => `${worker.id}-${key}`;
  const isAgentsRequest = event.type === "request" && !asksForTrust(event.request);
  const isTaskProgress = event.type === "task" && !isRunningCommand(event.task);
  if (isAgentsRequest || isTaskProgress || ["text", "tool", "request_closed"].includes(event.type))
    noteOutput(context, conversationId);

  if (isSignOfLife(event)) {
    table.endInheritance(conversationId);
    const turn = context.turns.running(conversationId);
    if (turn?.unconfirmed_answer) context.turns.setUnconfirmedAnswer(turn.id, null);
    if (turn?.retrying) noteRetry(context, conversationId, undefined);
  }

  switch (event.type) {
    case "session": {
      const isNew = mustFind(context, conversationId).session_id !== event.sessionId;
      table.update(conversationId, { session_id: event.sessionId, can_steer: Number(event.canSteer) });
      if (isNew) beginCounting(context, conversationId, event.sessionId);
      context.changed(conversationId);
      break;
    }
    case "text":
      transcript.append(conversationId, itemId(event.key), event.kind, event.text);
      break;
    case "tool":
      withActivity(context, conversationId, () =>
        transcript.put(conversationId, itemId(event.key), {
          kind: "tool",
          text: event.tool.title,
          tool: event.tool,
        }),
      );
      break;
    case "task":
      showTask(context, conversationId, itemId(event.key), event.task);
      break;
    case "notice":
      transcript.notice(conversationId, event.level, event.text);
      break;
    case "retrying":
      noteRetry(context, conversationId, event.retry);
      break;
    case "facts":
      noteFacts(context, conversationId, event.facts);
      break;
    case "request":
      raise(context, conversationId, event.requestId, event.request);
      break;
    case "request_closed":
      if (event.delivered) context.cards.delivered(event.requestId);
      else withdrawCard(context, event.requestId);
      break;
    case "words_untold":
      context.cards.retractWords(event.requestId, "The turn ended before the agent was told what you wrote.");
      break;
    case "call_delivered":
      context.hooks.callDelivered.run(conversationId, event.callId);
      break;
    case "steered":
      noteSteered(context, event.promptId, event.taken);
      break;
    case "turn_started":
      adoptTurn(context, conversationId, event.turnId, event.mode);
      break;
    case "turn_ended": {
      const turn = context.turns.running(conversationId);
      const isAgentGone = event.spent;
      const isRunningTurn = turn?.id === event.turnId;
      if (isAgentGone) retractLastDelivery(context, turn);
      if (isAgentGone && turn) forwardUntakenAnswers(context, turn);
      if (isRunningTurn) endTurn(context, turn, event);
      if (isRunningTurn && event.outcome !== "stopped")
        context.providers.noteTurn(mustFind(context, conversationId).provider, event.outcome === "failed");
      if (isAgentGone && isRunningTurn) dismissWorker(context, conversationId);
      else if (isAgentGone) agentExited(context, conversationId);
      break;
    }
    case "moved":
      followAgent(context, conversationId, event.cwd);
      break;
    case "agent_exited":
      agentExited(context, conversationId);
      break;
  }
}

/** A failed or stopped call proves nothing, as the worker reports those itself for an agent that has died. */
function isSignOfLife(event: WorkerEvent): boolean {
  return event.type === "text" || (event.type === "tool" && ["running", "done"].includes(event.tool.status));
}

/** What a background command prints, as a dev server may for ever, is no sign that its agent is at work. */
function isRunningCommand({ kind, status }: Task): boolean {
  return kind === "background" && status === "running";
}

function noteOutput(context: Context, conversationId: string): void {
  const { turns, now } = context;
  const turn = turns.running(conversationId);
  if (!turn || now() - (turn.last_output_at ?? 0) < OUTPUT_PRECISION_MS) return;
  if (turn.last_output_at === null) settleCarriedAnswer(context, turn.id, "replying");
  turns.setLastOutput(turn.id, now());
  context.changed(conversationId);
}

function showTask(
  { transcript, events, hooks, changed, now }: Context,
  conversationId: string,
  taskId: string,
  task: Task,
): void {
  const before = transcript.find(conversationId, taskId);
  transcript.put(conversationId, taskId, {
    kind: "task",
    text: task.title,
    task,
    updatedAt: iso(now()),
  });
  if (before?.kind === "task" && before.task.status === task.status) return;
  if (task.status !== "running") hooks.taskEnded.run(conversationId);
  events.announce(
    {
      type: "task",
      conversationId,
      taskId,
      task: { ...task, output: task.output && endOf(task.output, TASK_SUMMARY_CHARACTERS) },
    },
    conversationId,
  );
  changed(conversationId);
}

function noteRetry({ turns, changed }: Context, conversationId: string, retry: Retry | undefined): void {
  const turn = turns.running(conversationId);
  if (!turn || (!retry && turn.retrying === null)) return;
  turns.setRetrying(turn.id, retry);
  changed(conversationId);
}

function noteFacts(context: Context, conversationId: string, reported: AgentFacts): void {
  const cost = reported.cost && chargeTurn(context, conversationId, reported.cost);
  const facts = cost ? { ...reported, cost } : reported;
  withActivity(context, conversationId, () => context.table.addFacts(conversationId, facts));
  context.events.transcribe({ type: "facts", facts }, conversationId);
  if (context.providerFacts.note(mustFind(context, conversationId).provider, facts) || cost)
    context.events.announce({ type: "changed", topic: "usage" });
}

function raise(context: Context, conversationId: string, requestId: string, body: AgentRequest): void {
  noteRetry(context, conversationId, undefined);
  try {
    raiseCard(context, { id: requestId, conversationId, route: "worker", body });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.supervisor.send(conversationId, {
      type: "answer",
      requestId,
      outcome: { kind: "closed", reason: error.message },
    });
    if (error.code !== "conflict") {
      context.transcript.notice(
        conversationId,
        "warning",
        `The agent asked something that cannot be shown: ${error.message}`,
      );
    }
  }
}

function noteSteered({ queue, turns, table, changed }: Context, promptId: string, taken: boolean): void {
  const prompt = queue.find(promptId);
  if (prompt?.state !== "steering") return;
  const isHeld = table.find(prompt.conversationId)?.queue_hold && !prompt.passesHold;
  if (taken) queue.setState(prompt, "steered");
  else if (prompt.withdrawn) queue.setState(prompt, "cancelled");
  else if (turns.running(prompt.conversationId)?.stop_by && !isHeld) queue.setState(prompt, "stopped");
  else queue.putBack(prompt);
  changed(prompt.conversationId);
}

/** The relay may have sent a prompt before it heard that the agent had exited, so a turn may be running. */
function agentExited(context: Context, conversationId: string): void {
  const turn = context.turns.running(conversationId);
  if (turn)
    endTurn(context, turn, {
      outcome: "failed",
      error: "The agent had just exited. Send your message again.",
    });
  else releaseRequests(context, conversationId, "failed");
  dismissWorker(context, conversationId);
}

function workerLost(context: Context, conversationId: string, loss: WorkerLoss): void {
  const turn = context.turns.running(conversationId);
  retractLastDelivery(context, turn);
  const unsent = turn?.stop_by === null && loss.cause === "never_reached" && context.queue.find(turn.id);
  if (!turn) releaseRequests(context, conversationId, "interrupted");
  else if (unsent) {
    context.turns.undo(turn.id);
    context.queue.putBack(unsent);
  } else if (loss.cause === "could_not_start") {
    endTurn(context, turn, {
      outcome: "failed",
      unsent: true,
      error: `The agent's worker could not start. See ${loss.logPath}.`,
    });
  } else endTurn(context, turn, { outcome: "interrupted" });
  dismissWorker(context, conversationId);
}
