import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import type { Parts } from "./parts.ts";
import { releaseIfEmpty } from "./queue-hold.ts";
import { dismissWorker, endTurn } from "./turn-end.ts";
import { isStillNeeded, startTurn, steer } from "./turn-start.ts";
import type { TurnRow } from "./turn-table.ts";

const RECEIPT_GRACE_MS = 3000;
/** A caller that is still there takes its answer at once, or within a second of a restart. */
const COLLECTION_GRACE_MS = 5000;
const POLLING_GRACE_MS = 10 * 60_000;

/**
 * Looks at a conversation as it is stored and does the next thing: begins a turn, steers, or sets the one
 * alarm that it needs. It remembers nothing, so a new relay picks up by calling it.
 */
export function advance(parts: Parts, conversationId: string): void {
  const row = parts.table.find(conversationId);
  parts.alarms.clear(conversationId);
  if (!row || row.lent) return;
  if (row.provider === ATTACHED) {
    awaitCollection(parts, row);
    return;
  }
  if (row.queue_hold) parts.store.commit(() => releaseIfEmpty(parts, row));
  const turn = parts.turns.running(conversationId);
  if (turn) parts.store.commit(() => duringTurn(parts, row, turn));
  else parts.store.commit(() => betweenTurns(parts, row));
}

/** An agent that was started elsewhere may have gone for good. If it does come back, the record is corrected. */
function awaitCollection(parts: Parts, row: ConversationRow): void {
  const uncollected = parts.cards.unfinished(row.id).filter(({ state }) => state === "pending");
  if (uncollected.length === 0) return;
  const unpolled = uncollected.filter(({ body }) => !("polled" in body && body.polled));
  const [due, graceMs] =
    unpolled.length > 0 ? [unpolled, COLLECTION_GRACE_MS] : [uncollected, POLLING_GRACE_MS];
  wakeAt(parts, row, Date.now() + graceMs, () => {
    for (const { id } of due) parts.cards.close(id, "The agent has not come back for the answer.");
  });
}

function duringTurn(parts: Parts, row: ConversationRow, turn: TurnRow): void {
  if (turn.stop_by === null) {
    steer(parts, row, turn);
    watchSilence(parts, row, turn);
    return;
  }
  wakeAt(parts, row, turn.stop_by, () => {
    dismissWorker(parts, row.id);
    endTurn(parts, turn, { outcome: "stopped" });
  });
}

/** Announces the conversation when time alone has changed what is shown of its silence. */
function watchSilence(parts: Parts, row: ConversationRow, turn: TurnRow): void {
  const before = parts.silences.read(turn);
  wakeAt(parts, row, before.readAgainAt, () => {
    const { since, stalled } = parts.silences.read(turn);
    if (since === before.since && stalled === before.stalled) watchSilence(parts, row, turn);
    else parts.changed(row.id);
  });
}

function betweenTurns(parts: Parts, row: ConversationRow): void {
  const { cards, queue, supervisor } = parts;
  const worker = supervisor.find(row.id);
  if (worker?.leaving || queue.count(row.id, "steering") > 0) return;

  const prompt = queue.next(row.id);
  const isHeld = row.held === 1 && cards.counts(row.id).blocking > 0;
  const resumeAt = row.paused_until ?? 0;
  if (prompt && !isHeld && resumeAt <= Date.now()) {
    startTurn(parts, row, prompt);
    return;
  }

  const awaited = cards.unfinished(row.id).filter((request) => request.route !== "prompt");
  const unreceipted = awaited.filter((request) => request.state === "pending" && request.turnId);
  const canRest = worker && awaited.length === 0 && !isStillNeeded(parts, row.id);
  const restAt = Date.now() + parts.config().workerIdleSeconds * 1000;
  const isPaused = prompt && !isHeld;
  if (unreceipted.length > 0) {
    wakeAt(parts, row, Date.now() + RECEIPT_GRACE_MS, () => {
      for (const { id } of unreceipted)
        cards.close(id, "The agent ended its turn without taking the answer.");
    });
  } else if (canRest && !(isPaused && resumeAt < restAt)) {
    wakeAt(parts, row, restAt, () => dismissWorker(parts, row.id));
  } else if (isPaused) {
    wakeAt(parts, row, resumeAt, () => parts.changed(row.id));
  }
}

/** Any change to the conversation clears this, so `act` finds things as they are now. */
function wakeAt({ alarms, store }: Parts, row: ConversationRow, at: number, act: () => void): void {
  alarms.set(row.id, at, () => store.commit(act));
}
