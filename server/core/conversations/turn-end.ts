// Every way in which a turn ends comes through here. All of it runs inside the caller's transaction.
import type { TurnOutcome } from "../../../shared/conversations/conversations.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { Parts } from "./parts.ts";
import type { Prompt } from "./queue.ts";
import { holdQueue } from "./queue-hold.ts";
import type { TurnRow } from "./turn-table.ts";

export interface Ending {
  outcome: TurnOutcome;
  error?: string;
  plan?: string;
  /** The agent was never given the prompt. */
  unsent?: boolean;
  limitResetsAt?: string;
}

export const STOPPED = "The turn was stopped.";

const CLOSING_REASONS: Record<TurnOutcome, string> = {
  finished: "The agent ended its turn without waiting.",
  stopped: STOPPED,
  failed: "The turn failed.",
  interrupted: "The turn was interrupted.",
};

/** Providers lift a limit a little after the time that they name. */
const LIMIT_MARGIN_MS = 60_000;

export function endTurn(parts: Parts, turn: TurnRow, ending: Ending): void {
  const { table, transcript, cards, events } = parts;
  const { id: turnId, conversation_id: conversationId } = turn;
  const outcome = turn.stop_by === null ? ending.outcome : "stopped";
  transcript.endRunning(conversationId, "tool");
  settlePrompts(parts, turn, outcome, ending.unsent);
  releaseRequests(parts, conversationId, outcome);

  const closing =
    outcome === "finished"
      ? transcript.replyAfter(conversationId, turnId)
      : explain(parts, conversationId, outcome, ending.error);
  parts.turns.end(turnId, outcome, closing?.id);
  parts.silences.forget(turnId);
  const didNothing = ending.unsent || turn.last_output_at === null;
  if (outcome === "failed" && ending.limitResetsAt) pause(parts, turn, Date.parse(ending.limitResetsAt));
  // An agent that could do nothing at all would fail each queued message in the same way.
  else if (outcome === "failed" && didNothing) holdQueue(parts, conversationId, "failed");
  if (outcome === "finished" && ending.plan) {
    const body = { kind: "plan", plan: ending.plan } as const;
    cards.raise({ id: deriveId(turnId, "plan"), conversationId, route: "prompt", body });
  }

  const mayLeaveCard = outcome === "interrupted" || ending.plan !== undefined || turn.unprompted === 1;
  const held = Number(mayLeaveCard && cards.counts(conversationId).blocking > 0);
  table.update(conversationId, {
    failed: Number(outcome === "failed"),
    held,
    unread: Number(outcome !== "stopped"),
  });
  table.markActive(conversationId);
  const news = {
    conversationId,
    turnId,
    outcome,
    summary: closing?.text ?? "",
    origin: parts.queue.find(turnId)?.origin?.kind,
  };
  events.announce({ type: "turn_ended", ...news }, conversationId);
  parts.changed(conversationId);
}

/** Says in the transcript why a turn did not finish. */
function explain(
  { transcript, cards }: Parts,
  conversationId: string,
  outcome: Exclude<TurnOutcome, "finished">,
  cause: string | undefined,
): { id: string; text: string } {
  const next = cards.counts(conversationId).blocking > 0 ? "Answer the question" : "Send a message";
  const notices = {
    stopped: ["info", "Stopped."],
    failed: ["error", cause ?? "The agent failed without saying why. Send your message again."],
    interrupted: [
      "warning",
      `Interrupted: ${cause ?? "the agent's worker ended, as in a restart of the machine"}. ${next} to go on.`,
    ],
  } as const;
  const [level, text] = notices[outcome];
  return { id: transcript.notice(conversationId, level, text), text };
}

/** Ends a conversation's worker, and with it whatever only that worker could have finished. */
export function dismissWorker(parts: Parts, conversationId: string): void {
  parts.supervisor.retire(conversationId);
  parts.credentials.revokeForWorker(conversationId);
  parts.transcript.endRunning(conversationId, "task");
  parts.transcript.endRunning(conversationId, "tool");
  for (const prompt of parts.queue.inState(conversationId, "steering"))
    parts.queue.setState(prompt, "unknown");
  parts.changed(conversationId);
}

/** Takes a prompt out of the queue for good. */
export function discard({ queue, cards }: Parts, prompt: Prompt, state: "stopped" | "cancelled"): void {
  queue.setState(prompt, state);
  if (prompt.requestId) cards.close(prompt.requestId, STOPPED);
}

/** Closes the cards that an agent was waiting on. Only an interrupted question lives on. */
export function releaseRequests({ cards }: Parts, conversationId: string, outcome: TurnOutcome): void {
  for (const request of cards.unfinished(conversationId)) {
    if (request.route === "prompt") continue;
    // A bridge's receipt travels apart from the worker's output, and may be just behind it.
    if (outcome === "finished" && request.route === "call" && request.state === "pending") continue;
    if (outcome === "interrupted" && request.body.kind === "question") cards.routeByPrompt(request.id);
    else cards.close(request.id, CLOSING_REASONS[outcome]);
  }
}

function settlePrompts(
  { queue, transcript, cards }: Parts,
  turn: TurnRow,
  outcome: TurnOutcome,
  unsent = false,
): void {
  const opening = queue.find(turn.id);
  if (opening && unsent) queue.setState(opening, outcome === "stopped" ? "stopped" : "unsent");
  const requestId = opening?.requestId;
  if (requestId && outcome === "finished") cards.delivered(requestId);
  else if (requestId) cards.close(requestId, CLOSING_REASONS[outcome]);

  if (outcome === "finished") return;
  for (const prompt of queue.inState(turn.conversation_id, "steered", turn.id)) {
    const wasAnswered = transcript.replyAfter(turn.conversation_id, prompt.id) !== undefined;
    if (!wasAnswered) queue.setState(prompt, outcome === "stopped" ? "stopped" : "unknown");
  }
}

function pause({ table, queue }: Parts, turn: TurnRow, resetsAt: number): void {
  if (Number.isNaN(resetsAt)) return;
  const { conversation_id: conversationId } = turn;
  table.update(conversationId, { paused_until: Math.max(resetsAt, Date.now()) + LIMIT_MARGIN_MS });
  const text = "A usage limit cut your last turn short, and has now lifted. Go on with what you were asked.";
  queue.add({
    id: deriveId(turn.id, "limit"),
    conversationId,
    text,
    delivery: "first",
    settings: {},
    ceiling: queue.find(turn.id)?.ceiling,
    passesHold: queue.find(turn.id)?.passesHold,
  });
}
