// Decides when pending notices wake their watcher, and sends them to it as one message.
import { limits } from "../../../../shared/http/limits.ts";
import type { TeamworkDeps } from "../deps.ts";
import { type PendingNotice, ranks } from "./pending-notices.ts";
import { afterQuietHours } from "./quiet-hours.ts";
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
): Pick<PendingNotice, "rank" | "heldUntil" | "dueAt"> {
  if (URGENT_TYPES.includes(type)) return { rank: ranks.urgent, heldUntil: now, dueAt: now };
  const interval = (digestMinutes ?? 0) * 60_000;
  const digestAt = interval > 0 ? now + interval - ((now - createdAt) % interval) : now;
  const heldUntil = quietHours ? afterQuietHours(quietHours, digestAt) : digestAt;
  return { rank: ranks.normal, heldUntil, dueAt: heldUntil > now ? heldUntil : now + coalesceMs };
}

/** When to wake a watcher next. `wakeTimes` are its wakes of the last hour, the latest first. */
export function nextWake(unsent: PendingNotice[], wakeTimes: number[]): number {
  const earliest = wakeTimes.length >= WAKES_AN_HOUR ? (wakeTimes[0] ?? 0) + DIGEST_MS : 0;
  const timeOf = ({ rank, dueAt }: PendingNotice): number =>
    rank === ranks.urgent ? dueAt : Math.max(dueAt, earliest);
  return unsent.reduce((first, notice) => Math.min(first, timeOf(notice)), Infinity);
}

/** Sends the notices that are due. Returns true if it must be called again when the watcher's queue changes. */
export function deliver(deps: TeamworkDeps, watcher: string, retryAt: (at: number) => void): boolean {
  const { pendingNotices, conversations } = deps;
  const now = Date.now();
  const awaitsReceipt = settleAnswers(deps, watcher);
  const unsent = pendingNotices.unsent(watcher);
  if (unsent.length === 0) return awaitsReceipt;

  const waiting = conversations.read.waitingMessages(watcher);
  // Queue one event message at a time. Notices that arrive meanwhile go into the next one.
  if (waiting.length >= limits.queuedPrompts || waiting.some(({ origin }) => origin?.kind === "event"))
    return true;
  const wakeAt = nextWake(unsent, pendingNotices.wakeTimes(watcher, now - HOUR_MS));
  if (wakeAt > now) {
    retryAt(wakeAt);
    return awaitsReceipt;
  }

  const id = crypto.randomUUID();
  const { text, sent } = compose(unsent.filter(({ heldUntil }) => heldUntil <= now));
  conversations.send(watcher, {
    id,
    text,
    delivery: "steer",
    settings: {},
    origin: { kind: "event" },
  });
  pendingNotices.markSent(
    watcher,
    sent.map(({ key }) => key),
    id,
  );
  return true;
}

/** Marks an ask's answer as delivered once the agent has taken the message with it. Returns true if any still waits. */
function settleAnswers({ pendingNotices, cards, conversations }: TeamworkDeps, watcher: string): boolean {
  for (const { cardId, promptId } of pendingNotices.unconfirmedAnswers(watcher)) {
    const state = conversations.read.message(promptId)?.state;
    if (state === "queued" || state === "steering") continue;
    const requestId = cards.requestOf(cardId)?.id ?? "";
    if (state === "sent" || state === "steered") cards.delivered(requestId);
    else cards.close(requestId, "The message that held the answer did not reach the agent.");
    pendingNotices.clearAnswer(watcher, cardId);
  }
  return pendingNotices.unconfirmedAnswers(watcher).length > 0;
}
