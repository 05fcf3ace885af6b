// When news wakes its watcher.
import { limits } from "../../../../shared/http/limits.ts";
import type { Parts } from "../parts.ts";
import { afterQuietHours } from "./quiet-hours.ts";
import { ranks, type Tiding } from "./tidings.ts";
import type { Watch } from "./watch-table.ts";
import { compose } from "./wording.ts";

const HOUR_MS = 3600_000;
const WAKES_AN_HOUR = 20;
const DIGEST_MS = 10 * 60_000;
const URGENT_TYPES = ["question_asked", "question_answered", "error"];

export function timingOf(
  { createdAt, digestMinutes, quietHours }: Pick<Watch, "createdAt" | "digestMinutes" | "quietHours">,
  type: string,
  coalesceMs: number,
  now: number,
): Pick<Tiding, "rank" | "heldUntil" | "dueAt"> {
  if (URGENT_TYPES.includes(type)) return { rank: ranks.urgent, heldUntil: now, dueAt: now };
  const interval = (digestMinutes ?? 0) * 60_000;
  const digestAt = interval > 0 ? now + interval - ((now - createdAt) % interval) : now;
  const heldUntil = quietHours ? afterQuietHours(quietHours, digestAt) : digestAt;
  return { rank: ranks.usual, heldUntil, dueAt: heldUntil > now ? heldUntil : now + coalesceMs };
}

/** When a watcher is next woken, given when it was in the last hour, the latest first. */
export function nextWake(untold: Tiding[], wakes: number[]): number {
  const earliest = wakes.length >= WAKES_AN_HOUR ? (wakes[0] ?? 0) + DIGEST_MS : 0;
  const timeOf = ({ rank, dueAt }: Tiding): number =>
    rank === ranks.urgent ? dueAt : Math.max(dueAt, earliest);
  return untold.reduce((first, tiding) => Math.min(first, timeOf(tiding)), Infinity);
}

/** Sends what is due. True if it must be called again when the watcher's queue has moved. */
export function deliver(parts: Parts, watcher: string, again: (at: number) => void): boolean {
  const { tidings, conversations } = parts;
  const now = Date.now();
  const awaitsReceipt = settleAnswers(parts, watcher);
  const untold = tidings.untold(watcher);
  if (untold.length === 0) return awaitsReceipt;

  const waiting = conversations.read.waitingMessages(watcher);
  // One message at a time: what comes meanwhile is gathered for the next.
  if (waiting.length >= limits.queuedPrompts || waiting.some(({ origin }) => origin?.kind === "event"))
    return true;
  const wakeAt = nextWake(untold, tidings.wakes(watcher, now - HOUR_MS));
  if (wakeAt > now) {
    again(wakeAt);
    return awaitsReceipt;
  }

  const id = crypto.randomUUID();
  const { text, told } = compose(untold.filter(({ heldUntil }) => heldUntil <= now));
  conversations.send(watcher, {
    id,
    text,
    delivery: "steer",
    settings: {},
    origin: { kind: "event" },
  });
  tidings.markTold(
    watcher,
    told.map(({ key }) => key),
    id,
  );
  return true;
}

/** An ask's answer is delivered once the agent has taken the message that holds it. True if any still waits. */
function settleAnswers({ tidings, cards, conversations }: Parts, watcher: string): boolean {
  for (const { cardId, promptId } of tidings.answersUnderWay(watcher)) {
    const state = conversations.read.message(promptId)?.state;
    if (state === "queued" || state === "steering") continue;
    const requestId = cards.requestOf(cardId)?.id ?? "";
    if (state === "sent" || state === "steered") cards.delivered(requestId);
    else cards.close(requestId, "The message that held the answer did not reach the agent.");
    tidings.settleAnswer(watcher, cardId);
  }
  return tidings.answersUnderWay(watcher).length > 0;
}
