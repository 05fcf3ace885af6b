// When a schedule runs. Bun's cron parser knows the time zones: a time that a change of the clocks skips runs as much
// later as the clocks jumped, and one that it repeats runs the first time.
import { scheduleLimits } from "../../../shared/features/schedules.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Store } from "../../platform/store/store.ts";
import { selectSchedules, type Timing } from "./schedule-table.ts";

const MINUTE_MS = 60_000;
/** More than a day's worth at the shortest interval, so every gap between two runs comes up. */
const SAMPLED_RUNS = 300;
const FIELDS = [
  "a minute from 0 to 59",
  "an hour from 0 to 23",
  "a day from 1 to 31",
  "a month from 1 to 12",
  "a weekday from 0 (Sunday) to 7",
];

/** Its first time after `now`. Skipping the missed ones means that downtime causes one catch-up only. */
export function nextAfter(
  { cron, timeZone, everyMinutes, firstAt }: Timing,
  now: number,
): number | undefined {
  if (cron) return Bun.cron.parse(cron, Math.max(now, firstAt - 1), { tz: timeZone ?? "UTC" })?.getTime();
  if (now < firstAt) return firstAt;
  if (!everyMinutes) return undefined;
  const interval = everyMinutes * MINUTE_MS;
  return firstAt + (Math.floor((now - firstAt) / interval) + 1) * interval;
}

export function nextTimes(cron: string, timeZone: string, now: number, amount: number): number[] {
  const times: number[] = [];
  while (times.length < amount) {
    const next = nextAfter({ cron, timeZone, everyMinutes: null, firstAt: 0 }, times.at(-1) ?? now);
    if (next === undefined) break;
    times.push(next);
  }
  return times;
}

export function isTimeZone(name: string): boolean {
  return isReadable("@daily", name);
}

function isReadable(cron: string, tz = "UTC"): boolean {
  try {
    Bun.cron.parse(cron, 0, { tz });
    return true;
  } catch {
    return false;
  }
}

/** The parser does not say which field it refused, so each is tried alone. */
function faultOf(cron: string): string {
  const parts = cron.trim().split(/\s+/);
  const wrong = parts.findIndex(
    (_, tried) => !isReadable(parts.map((part, index) => (index === tried ? part : "*")).join(" ")),
  );
  if (parts.length !== FIELDS.length || wrong < 0)
    return 'A cron expression has five fields: minute, hour, day, month and weekday, as in "0 9 * * 1-5".';
  return `"${parts[wrong]}" is not ${FIELDS[wrong]}. Give one of those, a list (1,3), a rising range (1-5), a step (*/2) or *.`;
}

/** Throws a Refusal unless a schedule can run at these times. */
export function checkCron(cron: string, timeZone: string, isFresh = false): void {
  const refuse = (problem: string): Refusal => new Refusal("invalid_input", problem);
  if (!isTimeZone(timeZone))
    throw refuse(`There is no time zone "${timeZone}". Use a name such as Europe/Paris or UTC.`);
  if (!isReadable(cron)) throw refuse(faultOf(cron));
  // In UTC, since a change of the clocks may bring two runs closer for one night.
  const times = nextTimes(cron, "UTC", Date.now(), SAMPLED_RUNS);
  if (times.length === 0) throw refuse(`"${cron}" names a day that never comes. Check its day and month.`);
  const least = isFresh ? scheduleLimits.shortestMinutesIfFresh : scheduleLimits.shortestMinutes;
  if (times.some((time, index) => time - (times[index - 1] ?? 0) < least * MINUTE_MS)) {
    const runs = isFresh ? "Runs that each start a conversation" : "Runs";
    throw refuse(`${runs} must be at least ${least} minutes apart. Choose fewer times.`);
  }
}

/** For a restored database, whose repeating schedules have already run at their past times. */
export function skipPastRuns(store: Store, now: number): void {
  for (const schedule of selectSchedules(store, "next_at <= ?", now)) {
    const next = nextAfter(schedule, now);
    if (next) store.run("UPDATE schedules SET next_at = ? WHERE id = ?", next, schedule.id);
  }
}
