// Stores a pending notice for each event or outage that a watch should report. Call these inside a transaction, so that
// the notices are stored together with the watch's cursor.

import { NOTABLE_KEPT_MS } from "../../../platform/store/event-log.ts";
import { iso } from "../../../platform/store/time.ts";
import { THIS_RELAY } from "../../peers/peer-table.ts";
import type { TeamworkDeps } from "../deps.ts";
import { timingOf } from "./delivery.ts";
import { evaluateWatch, type Notice } from "./evaluate.ts";
import type { Feed } from "./feed-schema.ts";
import type { Matcher } from "./match.ts";
import { ranks } from "./pending-notices.ts";
import type { Watch } from "./watch-table.ts";
import { lineOf } from "./wording.ts";

/** A shorter outage is reported only if it delayed an event. */
const LINK_LOST_MS = 60_000;
const RESTART_KEY = "restarted/";

export function recordFeed(
  deps: TeamworkDeps,
  before: Watch,
  feed: Feed,
  matches: Matcher | undefined,
): void {
  const { watches, pendingNotices } = deps;
  const evaluation = evaluateWatch(before, feed, matches, Date.now());
  const notices = isPaused(deps, before)
    ? []
    : evaluation.notices.filter(({ key }) => !pendingNotices.has(before.watcher, key));
  const added = before.once ? notices.slice(0, 1) : notices;
  for (const notice of added) addNotice(deps, before, notice);

  const { lostAt } = before;
  const hasCaughtUp = feed.working !== undefined;
  if (lostAt && !before.askId) {
    if (added.length > 0) addLinkLost(deps, before, lostAt);
    if (hasCaughtUp && pendingNotices.has(before.watcher, lostKey(before, lostAt)))
      addLinkRestored(deps, before, lostAt);
  }
  if (!evaluation.watch || (before.once && added.length > 0)) watches.end(before.id);
  else saveLinkState(deps, evaluation.watch, hasCaughtUp ? undefined : lostAt);
}

/** The watched relay has not answered since `failedAt`. */
export function recordOutage(deps: TeamworkDeps, watch: Watch, failedAt: number, cause: string): void {
  const lostAt = watch.lostAt ?? failedAt;
  saveLinkState(deps, watch, lostAt);
  if (!watch.askId && Date.now() - lostAt >= LINK_LOST_MS) addLinkLost(deps, watch, lostAt, cause);
}

/** Ends a watch whose relay can no longer be read, and notifies the watcher. */
export function endWithNotice(deps: TeamworkDeps, watch: Watch, reason: string): void {
  const fields = watch.askId ? { question_id: watch.askId, reason } : { subscription_id: watch.id, reason };
  addNotice(deps, watch, { type: "subscription_ended", key: `ended/${watch.id}`, fields });
  deps.watches.end(watch.id);
}

export function recordRestart(deps: TeamworkDeps, watch: Watch, startedAt: number): void {
  if (!watch.events.includes("relay_restarted") || isPaused(deps, watch)) return;
  const turn = deps.conversations.find(watch.watcher)?.turn;
  // Skip a restart during the turn that the last restart began. Otherwise an agent that restarts the relay whenever it
  // is woken would loop for ever.
  if (turn && deps.pendingNotices.wasInMessage(turn.id, watch.watcher, RESTART_KEY)) return;
  addNotice(deps, watch, {
    type: "relay_restarted",
    key: `${RESTART_KEY}${startedAt}`,
    fields: { at: iso(startedAt) },
  });
  if (watch.once) deps.watches.end(watch.id);
}

function isPaused({ config }: TeamworkDeps, { peerId, askId }: Watch): boolean {
  return !peerId && !askId && !config.current().agentSessions;
}

function saveLinkState({ watches, events }: TeamworkDeps, watch: Watch, lostAt: number | undefined): void {
  watches.save({ ...watch, lostAt });
  if (lostAt !== watch.lostAt) events.announce({ type: "changed", topic: "teamwork" });
}

function lostKey({ peerId }: Watch, lostAt: number): string {
  return `lost/${peerId}/${lostAt}`;
}

function addLinkLost(deps: TeamworkDeps, watch: Watch, lostAt: number, cause?: string): void {
  const notice = { type: "link_lost", key: lostKey(watch, lostAt), fields: { since: iso(lostAt), cause } };
  addNotice(deps, watch, notice, ranks.linkLost);
}

function addLinkRestored(deps: TeamworkDeps, watch: Watch, lostAt: number): void {
  const note =
    Date.now() - lostAt > NOTABLE_KEPT_MS ? "Events over a week old may be missing." : "Nothing was missed.";
  const notice = { type: "link_restored", key: `restored/${watch.peerId}/${lostAt}`, fields: { note } };
  addNotice(deps, watch, notice, ranks.linkRestored);
}

function addNotice(
  { pendingNotices, peers, config }: TeamworkDeps,
  watch: Watch,
  notice: Notice,
  rank?: number,
): void {
  const relay = peers.table.find(watch.peerId ?? "")?.name ?? THIS_RELAY;
  const timing = timingOf(watch, notice.type, config.current().teamwork.coalesceSeconds * 1000, Date.now());
  const isOwnAsk = !watch.peerId && notice.session === watch.watcher;
  pendingNotices.add({
    watcher: watch.watcher,
    key: notice.key,
    watchId: watch.id,
    ...timing,
    rank: rank ?? timing.rank,
    cardId: (isOwnAsk && watch.askId) || null,
    line: lineOf(notice, relay, watch.lostAt !== undefined && notice.session !== undefined),
  });
}
