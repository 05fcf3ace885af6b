// Works out which notices a feed gives one watch, and the watch's next state. These functions are pure.
import type { Feed, FeedEvent } from "./feed-schema.ts";
import type { Matcher } from "./match.ts";
import type { Watch } from "./watch-table.ts";

export type Notice = Pick<FeedEvent, "key" | "type" | "fields" | "text"> &
  Partial<Pick<FeedEvent, "session" | "title">>;

interface Evaluation {
  notices: Notice[];
  /** The updated watch. Undefined if it has ended. */
  watch?: Watch;
}

const MINUTE_MS = 60_000;
const DEFAULT_HEARTBEAT_MINUTES = 30;

export function evaluateWatch(
  before: Watch,
  feed: Feed,
  matches: Matcher | undefined,
  now: number,
): Evaluation {
  const watch = { ...before, cursor: Math.max(before.cursor, feed.cursor) };
  const fresh = feed.happenings.filter(({ cursor }) => cursor > before.cursor);
  if (watch.askId) return evaluateAskWatch(watch, fresh);

  const notices: Notice[] = [];
  for (const event of fresh) {
    const { type, session, text } = event;
    if (!covers(watch, session)) continue;
    if (type === "gone" && watch.sessions !== "all")
      watch.sessions = watch.sessions.filter((id) => id !== session);
    if (type === "turn_end" || type === "error") watch.busyAt ??= now;
    if (wants(watch, type) && (text === undefined || !matches || matches(text))) notices.push(event);
  }
  const hasLostAll =
    watch.sessions.length === 0 && before.sessions.length > 0 && !wants(watch, "relay_restarted");
  if (hasLostAll) return { notices };
  if (!feed.working) return { notices, watch };

  const working = feed.working.filter(({ session }) => covers(watch, session));
  const activity = activityNotices(watch, working.length, now);
  const derived = [...stallNotices(watch, working), ...activity.notices].filter(({ type }) =>
    wants(watch, type),
  );
  return { notices: [...notices, ...derived], watch: { ...watch, busyAt: activity.busyAt } };
}

function evaluateAskWatch(watch: Watch, fresh: FeedEvent[]): Evaluation {
  const settled = fresh.find(
    ({ type, fields }) => type === "question_answered" && fields.question_id === watch.askId,
  );
  if (settled) return { notices: settled.fields.status === "withdrawn" ? [] : [settled] };
  // Deleting a conversation deletes its events, so no answer will come. Report the ask as closed.
  const gone = fresh.find(({ type, session }) => type === "gone" && watch.sessions.includes(session));
  if (!gone) return { notices: [], watch };
  const fields = { question_id: watch.askId, status: "closed" };
  return { notices: [{ ...gone, type: "question_answered", key: `answered/${watch.askId}`, fields }] };
}

function covers({ sessions, exclude, watcher, peerId }: Watch, session: string): boolean {
  if (!peerId && session === watcher) return false;
  return sessions === "all" ? !exclude?.includes(session) : sessions.includes(session);
}

function wants({ events }: Watch, type: string): boolean {
  return events.some((each) => each === type);
}

function stallNotices({ stalledMinutes = Infinity }: Watch, working: NonNullable<Feed["working"]>): Notice[] {
  return working
    .filter(({ quietMs = 0 }) => quietMs >= stalledMinutes * MINUTE_MS)
    .map(({ session, title, quietSince, quietMs = 0 }) => ({
      type: "stalled",
      key: `stalled/${session}/${quietSince}`,
      session,
      title,
      fields: { quiet_minutes: String(Math.floor(quietMs / MINUTE_MS)) },
    }));
}

function activityNotices(watch: Watch, working: number, now: number): { notices: Notice[]; busyAt?: number } {
  const { id, busyAt, sessions, heartbeatMinutes = DEFAULT_HEARTBEAT_MINUTES } = watch;
  if (working === 0) {
    // With only one session watched, `all_idle` would repeat its `turn_end`.
    const isRedundant = sessions !== "all" && sessions.length === 1 && wants(watch, "turn_end");
    return {
      notices: busyAt && !isRedundant ? [{ type: "all_idle", key: `idle/${id}/${busyAt}`, fields: {} }] : [],
    };
  }
  if (busyAt === undefined || now - busyAt < heartbeatMinutes * MINUTE_MS)
    return { notices: [], busyAt: busyAt ?? now };
  return {
    notices: [{ type: "heartbeat", key: `heartbeat/${id}/${now}`, fields: { working: String(working) } }],
    busyAt: now,
  };
}
