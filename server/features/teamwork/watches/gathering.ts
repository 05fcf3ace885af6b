// Turns what a watched relay says, or its silence, into tidings. All of it runs inside the caller's transaction.

import { NEWS_KEPT_MS } from "../../../platform/store/event-log.ts";
import { iso } from "../../../platform/store/time.ts";
import { THIS_RELAY } from "../../peers/peer-table.ts";
import type { Parts } from "../parts.ts";
import { timingOf } from "./delivery.ts";
import type { Feed } from "./happenings.ts";
import type { Matcher } from "./match.ts";
import { type Notice, read } from "./reading.ts";
import { ranks } from "./tidings.ts";
import type { Watch } from "./watch-table.ts";
import { lineOf } from "./wording.ts";

/** A shorter outage is mentioned only if it delayed something. */
const LINK_LOST_MS = 60_000;
const RESTART_KEY = "restarted/";

export function gather(parts: Parts, before: Watch, feed: Feed, matches: Matcher | undefined): void {
  const { watches, tidings } = parts;
  const reading = read(before, feed, matches, Date.now());
  const notices = isPaused(parts, before)
    ? []
    : reading.notices.filter(({ key }) => !tidings.has(before.watcher, key));
  const told = before.once ? notices.slice(0, 1) : notices;
  for (const notice of told) tell(parts, before, notice);

  const { lostAt } = before;
  const hasCaughtUp = feed.working !== undefined;
  if (lostAt && !before.askId) {
    if (told.length > 0) tellLost(parts, before, lostAt);
    if (hasCaughtUp && tidings.has(before.watcher, lostKey(before, lostAt)))
      tellRestored(parts, before, lostAt);
  }
  if (!reading.watch || (before.once && told.length > 0)) watches.end(before.id);
  else setLink(parts, reading.watch, hasCaughtUp ? undefined : lostAt);
}

/** The watched relay has not answered since `failedAt`. */
export function noteSilence(parts: Parts, watch: Watch, failedAt: number, cause: string): void {
  const lostAt = watch.lostAt ?? failedAt;
  setLink(parts, watch, lostAt);
  if (!watch.askId && Date.now() - lostAt >= LINK_LOST_MS) tellLost(parts, watch, lostAt, cause);
}

/** Ends a watch that can hear nothing any more, and says so. */
export function abandon(parts: Parts, watch: Watch, reason: string): void {
  const fields = watch.askId ? { question_id: watch.askId, reason } : { subscription_id: watch.id, reason };
  tell(parts, watch, { type: "subscription_ended", key: `ended/${watch.id}`, fields });
  parts.watches.end(watch.id);
}

export function noteRestart(parts: Parts, watch: Watch, startedAt: number): void {
  if (!watch.events.includes("relay_restarted") || isPaused(parts, watch)) return;
  const turn = parts.conversations.find(watch.watcher)?.turn;
  // An agent that restarts the relay whenever it is woken would otherwise never rest.
  if (turn && parts.tidings.wasIn(turn.id, watch.watcher, RESTART_KEY)) return;
  tell(parts, watch, {
    type: "relay_restarted",
    key: `${RESTART_KEY}${startedAt}`,
    fields: { at: iso(startedAt) },
  });
  if (watch.once) parts.watches.end(watch.id);
}

function isPaused({ config }: Parts, { peerId, askId }: Watch): boolean {
  return !peerId && !askId && !config.current().agentSessions;
}

function setLink({ watches, events }: Parts, watch: Watch, lostAt: number | undefined): void {
  watches.save({ ...watch, lostAt });
  if (lostAt !== watch.lostAt) events.announce({ type: "changed", topic: "teamwork" });
}

function lostKey({ peerId }: Watch, lostAt: number): string {
  return `lost/${peerId}/${lostAt}`;
}

function tellLost(parts: Parts, watch: Watch, lostAt: number, cause?: string): void {
  const notice = { type: "link_lost", key: lostKey(watch, lostAt), fields: { since: iso(lostAt), cause } };
  tell(parts, watch, notice, ranks.linkLost);
}

function tellRestored(parts: Parts, watch: Watch, lostAt: number): void {
  const note =
    Date.now() - lostAt > NEWS_KEPT_MS ? "Events over a week old may be missing." : "Nothing was missed.";
  const notice = { type: "link_restored", key: `restored/${watch.peerId}/${lostAt}`, fields: { note } };
  tell(parts, watch, notice, ranks.linkRestored);
}

function tell({ tidings, peers, config }: Parts, watch: Watch, notice: Notice, frameRank?: number): void {
  const relay = peers.table.find(watch.peerId ?? "")?.name ?? THIS_RELAY;
  const timing = timingOf(watch, notice.type, config.current().teamwork.coalesceSeconds * 1000, Date.now());
  const isOwnAsk = !watch.peerId && notice.session === watch.watcher;
  tidings.add({
    watcher: watch.watcher,
    key: notice.key,
    watchId: watch.id,
    ...timing,
    rank: frameRank ?? timing.rank,
    cardId: (isOwnAsk && watch.askId) || null,
    line: lineOf(notice, relay, watch.lostAt !== undefined && notice.session !== undefined),
  });
}
