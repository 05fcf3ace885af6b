// The outcome of a prompt. The relay that runs the prompt reads it, and the caller's relay waits for it.
import type { TurnRecord } from "../../core/conversations/conversations.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import type { CallerContext } from "./action.ts";
import type { TeamworkDeps } from "./deps.ts";
import { asFailure, Failure, retryWhileOffline } from "./failure.ts";
import { maskAndClip } from "./masking.ts";
import { findSession, pauseOf, pendingQuestions } from "./sessions.ts";
import { turnKey } from "./watches/feed-schema.ts";
import { LONGEST_HOLD_MS, REPLY_CHARACTERS, type Result } from "./wire.ts";

const PROGRESS_CHARACTERS = 500;
const BACKGROUND_QUIET_MS = 10_000;
const DEFAULT_WAIT_SECONDS = 120;

const SUMMARIES = {
  queued: "It has not begun yet. Call wait to go on waiting.",
  running: "It is still working. Call wait to go on waiting.",
  waiting_for_answer: "It waits for an answer to a card. To be woken when it goes on, subscribe.",
  done: "It has replied.",
  failed: "Its turn failed.",
  stopped: "It was stopped before it finished.",
  cancelled: "The owner cancelled the message.",
};

interface Outcome {
  status: keyof typeof SUMMARIES;
  turn_id?: string;
  reply?: string;
  error?: string;
  progress?: string;
  paused?: string;
  pendingQuestions?: object[];
}

export function readOutcome(deps: TeamworkDeps, session: string, messageId: string): Result {
  const outcome = outcomeOf(deps, session, messageId);
  return { summary: SUMMARIES[outcome.status], session, message_id: messageId, ...outcome };
}

function outcomeOf(deps: TeamworkDeps, session: string, messageId: string): Outcome {
  const { read } = deps.conversations;
  const conversation = findSession(deps, session);
  const prompt = read.message(messageId);
  if (prompt?.conversationId !== session) {
    throw new Failure(
      "NOT_FOUND",
      "That session never got a message with this message_id. If you sent one, send it again.",
    );
  }
  if (prompt.state === "cancelled" || prompt.state === "stopped") return { status: prompt.state };
  if (prompt.state === "unknown" || prompt.state === "resent")
    return { status: "failed", error: "Its agent ended, and may not have read the message." };

  const turn =
    prompt.state === "queued" || prompt.state === "steering" ? undefined : read.turn(prompt.turnId ?? "");
  const isLatest = !turn?.outcome || (!conversation.turn && turn.outcome !== "stopped");
  const questions = isLatest ? pendingQuestions(deps, session) : undefined;
  if (questions) return { status: "waiting_for_answer", pendingQuestions: questions };
  if (!turn) return { status: "queued", paused: pauseOf(conversation) };
  if (turn.outcome && !isBusyInBackground(deps, turn)) return outcomeOfEnded(turn);
  const [last] = read.itemsOfKinds(session, ["user", "agent", "tool", "task"], 1);
  return {
    status: "running",
    progress: last && last.kind !== "user" ? maskAndClip(last.text, PROGRESS_CHARACTERS) : undefined,
  };
}

function outcomeOfEnded(turn: TurnRecord): Outcome {
  const said = maskAndClip(turn.closingText, REPLY_CHARACTERS);
  if (turn.outcome === "finished") return { status: "done", turn_id: turn.id, reply: said };
  if (turn.outcome === "stopped") return { status: "stopped", turn_id: turn.id };
  return { status: "failed", turn_id: turn.id, error: said };
}

/** Some tasks, such as a dev server, never end. So a task stops counting as work once it has been quiet for a while. */
function isBusyInBackground({ conversations }: TeamworkDeps, turn: TurnRecord): boolean {
  const quietSince = Date.now() - BACKGROUND_QUIET_MS;
  return conversations.read.runningTasks(turn.conversationId).some((item) => {
    const activeAt = Date.parse((item.kind === "task" && item.updatedAt) || item.createdAt);
    const isThisTurns = Date.parse(item.createdAt) >= turn.startedAt;
    return turn.outcome === "finished" && isThisTurns && Math.max(activeAt, turn.endedAt ?? 0) > quietSince;
  });
}

function isInProgress({ status }: Result): boolean {
  return status === "queued" || status === "running";
}

/** A long poll: returns when the prompt is no longer queued or running, or when the time is up. */
export async function pollOutcome(
  deps: TeamworkDeps,
  session: string,
  messageId: string,
  seconds: number,
  signal: AbortSignal,
): Promise<Result> {
  const deadline = Date.now() + Math.min(seconds * 1000, LONGEST_HOLD_MS);
  for (;;) {
    const outcome = readOutcome(deps, session, messageId);
    if (!isInProgress(outcome) || Date.now() >= deadline || signal.aborted) return outcome;
    const isAboutIt = ({ conversationId }: { conversationId: string | null }): boolean =>
      conversationId === session;
    await nextBatch(deps.events, ({ relay }) => relay.some(isAboutIt), signal, deadline - Date.now());
  }
}

/** On the caller's relay: waits until the call's deadline, through outages and restarts of either side. */
export async function awaitOutcome(
  deps: TeamworkDeps,
  call: CallerContext,
  wanted: number | undefined,
  known: Result,
): Promise<Result> {
  const { client, sender, callId, signal } = call;
  const seconds = Math.min(wanted ?? DEFAULT_WAIT_SECONDS, deps.config.current().teamwork.maxWaitSeconds);
  const deadline = call.admittedAt + seconds * 1000;
  const ids = { session: known.session, message_id: known.message_id };
  const poll = (): Promise<Result> => {
    const input = { ...ids, wait_seconds: Math.max(0, Math.ceil((deadline - Date.now()) / 1000)) };
    return client.run({ callId, action: "wait", input, sender }, signal);
  };

  let outcome = known;
  try {
    if (known.status === undefined) outcome = await retryWhileOffline(poll, deadline, signal);
    while (isInProgress(outcome) && Date.now() < deadline && !signal.aborted)
      outcome = await retryWhileOffline(poll, deadline, signal);
  } catch (error) {
    const failure = asFailure(error);
    if (failure?.code !== "OFFLINE") throw error;
    throw new Failure(
      "OFFLINE",
      `${failure.message} Call wait again later; do not send the message again.`,
      ids,
    );
  }
  signal.throwIfAborted();

  const { turn_id: turnId, ...rest } = outcome;
  if (typeof turnId === "string") deps.pendingNotices.markKnown(sender.conversationId, turnKey(turnId));
  return { ...rest, settings: known.settings };
}
