// What workers report, applied to their conversations.
import type { AgentFacts, AgentRequest, Task } from "../../../shared/agents/agent.ts";
import type { WorkerEvent } from "../../../shared/agents/worker.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { WorkerHost, WorkerLoss } from "../../agents/supervisor/supervisor.ts";
import type { Worker } from "../../agents/supervisor/worker-table.ts";
import { iso } from "../../platform/store/time.ts";
import { asksForTrust, receiveCard, withdraw } from "./card-host.ts";
import type { Parts } from "./parts.ts";
import { mustFind } from "./summary.ts";
import { dismissWorker, endTurn, releaseRequests } from "./turn-end.ts";
import { adoptTurn } from "./turn-start.ts";
import type { TurnRow } from "./turn-table.ts";

/** How far behind a turn's `lastOutputAt` may be. */
const OUTPUT_PRECISION_MS = 10_000;
const TASK_SUMMARY_CHARACTERS = 300;

export function createWorkerHost(parts: Parts): WorkerHost {
  return {
    onEvent: (worker, event) => apply(parts, worker, event),
    onLoss: (conversationId, loss) => lose(parts, conversationId, loss),
    onGone: parts.changed,
  };
}

function apply(parts: Parts, worker: Worker, event: WorkerEvent): void {
  const { transcript, table } = parts;
  const { conversationId } = worker;
  const itemId = (key: string): string => `${worker.id}-${key}`;
  const isAgentsRequest = event.type === "request" && !asksForTrust(event.request);
  if (isAgentsRequest || ["text", "tool", "task", "request_closed"].includes(event.type))
    noteOutput(parts, conversationId);

  if (isSignOfLife(event)) {
    const turn = parts.turns.running(conversationId);
    if (turn?.unheard) parts.turns.setUnheard(turn.id, null);
  }

  switch (event.type) {
    case "session":
      table.update(conversationId, { session_id: event.sessionId, can_steer: Number(event.canSteer) });
      parts.changed(conversationId);
      break;
    case "text":
      transcript.append(conversationId, itemId(event.key), event.kind, event.text);
      break;
    case "tool":
      transcript.put(conversationId, itemId(event.key), {
        kind: "tool",
        text: event.tool.title,
        tool: event.tool,
      });
      break;
    case "task":
      showTask(parts, conversationId, itemId(event.key), event.task);
      break;
    case "notice":
      transcript.notice(conversationId, event.level, event.text);
      break;
    case "facts":
      noteFacts(parts, conversationId, event.facts);
      break;
    case "request":
      raise(parts, conversationId, event.requestId, event.request);
      break;
    case "request_closed":
      if (event.delivered) parts.cards.delivered(event.requestId);
      else withdraw(parts, event.requestId);
      break;
    case "call_delivered":
      parts.onCallDelivered(conversationId, event.callId);
      break;
    case "steered":
      noteSteered(parts, event.promptId, event.taken);
      break;
    case "turn_started":
      adoptTurn(parts, conversationId, event.turnId, event.mode);
      break;
    case "turn_ended": {
      const turn = parts.turns.running(conversationId);
      if (event.spent) doubtLastAnswer(parts, turn);
      if (turn?.id === event.turnId) endTurn(parts, turn, event);
      if (event.spent && turn?.id === event.turnId) dismissWorker(parts, conversationId);
      else if (event.spent) loseAgent(parts, conversationId);
      break;
    }
    case "agent_exited":
      loseAgent(parts, conversationId);
      break;
  }
}

/** The worker itself closes a dead agent's tool calls. */
function isSignOfLife(event: WorkerEvent): boolean {
  return event.type === "text" || (event.type === "tool" && ["running", "done"].includes(event.tool.status));
}

function doubtLastAnswer({ cards }: Parts, turn: TurnRow | undefined): void {
  if (turn?.unheard)
    cards.doubt(turn.unheard, "The agent ended as it was given this, and may not have read it.");
}

function noteOutput({ turns, queue, cards, changed }: Parts, conversationId: string): void {
  const turn = turns.running(conversationId);
  if (!turn || Date.now() - (turn.last_output_at ?? 0) < OUTPUT_PRECISION_MS) return;
  const requestId = turn.last_output_at === null && queue.find(turn.id)?.requestId;
  if (requestId) cards.delivered(requestId);
  turns.setLastOutput(turn.id, Date.now());
  changed(conversationId);
}

function showTask(
  { transcript, events, changed }: Parts,
  conversationId: string,
  taskId: string,
  task: Task,
): void {
  const before = transcript.find(conversationId, taskId);
  transcript.put(conversationId, taskId, {
    kind: "task",
    text: task.title,
    task,
    updatedAt: iso(Date.now()),
  });
  if (before?.kind === "task" && before.task.status === task.status) return;
  events.announce(
    {
      type: "task",
      conversationId,
      taskId,
      task: { ...task, output: task.output?.slice(-TASK_SUMMARY_CHARACTERS) },
    },
    conversationId,
  );
  changed(conversationId);
}

function noteFacts(parts: Parts, conversationId: string, facts: AgentFacts): void {
  parts.table.addFacts(conversationId, facts);
  parts.events.transcribe({ type: "facts", facts }, conversationId);
  if (parts.providerFacts.note(mustFind(parts, conversationId).provider, facts))
    parts.events.announce({ type: "changed", topic: "usage" });
}

function raise(parts: Parts, conversationId: string, requestId: string, body: AgentRequest): void {
  try {
    parts.cards.raise({
      id: requestId,
      conversationId,
      ...receiveCard(parts, conversationId),
      route: "worker",
      body,
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    parts.supervisor.send(conversationId, {
      type: "answer",
      requestId,
      outcome: { kind: "closed", reason: error.message },
    });
    if (error.code !== "conflict") {
      parts.transcript.notice(
        conversationId,
        "warning",
        `The agent asked something that cannot be shown: ${error.message}`,
      );
    }
  }
}

function noteSteered({ queue, turns, table, changed }: Parts, promptId: string, taken: boolean): void {
  const prompt = queue.find(promptId);
  if (prompt?.state !== "steering") return;
  const isHeld = table.find(prompt.conversationId)?.queue_hold && !prompt.passesHold;
  if (taken) queue.setState(prompt, "steered");
  else if (prompt.withdrawn) queue.setState(prompt, "cancelled");
  else if (turns.running(prompt.conversationId)?.stop_by && !isHeld) queue.setState(prompt, "stopped");
  else queue.putBack(prompt);
  changed(prompt.conversationId);
}

/** A prompt may have crossed this news on its way to the worker. */
function loseAgent(parts: Parts, conversationId: string): void {
  const turn = parts.turns.running(conversationId);
  if (turn)
    endTurn(parts, turn, { outcome: "failed", error: "The agent had just exited. Send your message again." });
  else releaseRequests(parts, conversationId, "failed");
  dismissWorker(parts, conversationId);
}

function lose(parts: Parts, conversationId: string, loss: WorkerLoss): void {
  const turn = parts.turns.running(conversationId);
  doubtLastAnswer(parts, turn);
  const unsent = turn?.stop_by === null && loss.cause === "never_reached" && parts.queue.find(turn.id);
  if (!turn) releaseRequests(parts, conversationId, "interrupted");
  else if (unsent) {
    parts.turns.undo(turn.id);
    parts.queue.putBack(unsent);
  } else if (loss.cause === "could_not_start") {
    endTurn(parts, turn, {
      outcome: "failed",
      unsent: true,
      error: `The agent's worker could not start. See ${loss.logPath}.`,
    });
  } else endTurn(parts, turn, { outcome: "interrupted" });
  dismissWorker(parts, conversationId);
}
