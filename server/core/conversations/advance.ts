import { isAgentWaiting, uncollectedAnswers } from "./answer-delivery.ts";
import type { Context } from "./context.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import { releaseIfEmpty } from "./queue-hold.ts";
import { dismissWorker, endTurn, finishTurn } from "./turn-end.ts";
import { dropPreparedTurn } from "./turn-hooks.ts";
import { clearPrompt, isStillNeeded, startTurn, steer } from "./turn-start.ts";
import type { TurnRow } from "./turn-table.ts";

/**
 * Looks at a conversation as it is stored and does the next thing: runs a turn's hooks, begins a turn, steers, or
 * sets the one alarm that it needs. It decides from the database alone, so a new relay recovers by calling it.
 */
export function advance(context: Context, conversationId: string): void {
  const { store, table, turns } = context;
  const row = table.find(conversationId);
  context.alarms.clear(conversationId);
  if (!row) return;
  if (row.provider === ATTACHED) {
    awaitCollection(context, row);
    return;
  }
  if (row.queue_hold && !row.lent) store.commit(() => releaseIfEmpty(context, row));
  store.commit(() => {
    const finishing = turns.finishing(conversationId);
    const running = turns.running(conversationId);
    if (finishing) finishTurn(context, finishing);
    if (row.lent) dropPreparedTurn(context, conversationId);
    else if (running) duringTurn(context, row, running);
    else if (!finishing) betweenTurns(context, row);
  });
}

function duringTurn(context: Context, row: ConversationRow, turn: TurnRow): void {
  if (turn.stop_by === null) {
    if (turn.cleared_prompt !== null || clearPrompt(context, turn, turn.id)) steer(context, row, turn);
    watchSilence(context, row, turn);
    return;
  }
  wakeAt(context, row, turn.stop_by, () => {
    dismissWorker(context, row.id);
    endTurn(context, turn, { outcome: "stopped" });
  });
}

/** Announces the conversation when time alone has changed what is shown of its silence. */
function watchSilence(context: Context, row: ConversationRow, turn: TurnRow): void {
  const before = context.silences.read(turn);
  wakeAt(context, row, before.readAgainAt, () => {
    const { since, stalled } = context.silences.read(turn);
    if (since === before.since && stalled === before.stalled) watchSilence(context, row, turn);
    else context.changed(row.id);
  });
}

function betweenTurns(context: Context, row: ConversationRow): void {
  const { cards, queue, supervisor, turns, now } = context;
  const prompt = queue.next(row.id);
  if (turns.upcoming(row.id)?.id !== prompt?.id) dropPreparedTurn(context, row.id);
  const worker = supervisor.find(row.id);
  if (worker?.leaving || queue.count(row.id, "steering") > 0) return;

  const waitsForCard = row.waits_for_card === 1 && cards.counts(row.id).blocking > 0;
  const resumeAt = row.paused_until ?? 0;
  if (prompt && !waitsForCard && resumeAt <= now()) {
    startTurn(context, row, prompt);
    return;
  }

  if (awaitCollection(context, row)) return;
  // A head start has a time limit of its own.
  const canRest =
    worker &&
    !context.headStarts.has(row.id) &&
    !isAgentWaiting(context, row.id) &&
    !isStillNeeded(context, row.id);
  const restAt = now() + context.config().workerIdleSeconds * 1000;
  const isPaused = prompt && !waitsForCard;
  if (canRest && !(isPaused && resumeAt < restAt)) {
    wakeAt(context, row, restAt, () => dismissWorker(context, row.id));
  } else if (isPaused) {
    wakeAt(context, row, resumeAt, () => context.changed(row.id));
  }
}

/** Gives an agent a little while to take its answers. False if none waits for it. */
function awaitCollection(context: Context, row: ConversationRow): boolean {
  const uncollected = uncollectedAnswers(context, row);
  if (uncollected) wakeAt(context, row, context.now() + uncollected.graceMs, uncollected.giveUp);
  return uncollected !== undefined;
}

/** Any change to the conversation clears this alarm, so `act` finds things as they are now. */
function wakeAt({ alarms, store }: Context, row: ConversationRow, at: number, act: () => void): void {
  alarms.set(row.id, at, () => store.commit(act));
}
