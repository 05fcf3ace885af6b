// When a schedule runs. Bun's cron parser knows the time zones: a time that a change of the clocks skips runs as much
// later as the clocks jumped, and one that it repeats runs the first time.
import { scheduleLimits } from "../../../shared/features/schedules.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { Store } from "../../platform/store/store.ts";
import { selectSchedules, type Timing } from "./schedule-table.ts";

const MINUTE_MS = 60_000;
/** More than a day's worth at the shortest interval, so every gap between two runs comes up. */
const SAMPLED_RUNS = 300;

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
  try {
    return Bun.cron.parse("@daily", 0, { tz: name }) !== null;
  } catch {
    return false;
  }
}

/** Throws a Refusal unless a schedule can run at these times. */
export function checkCron(cron: string, timeZone: string, isFresh = false): void {
  const refuse = (problem: string): Refusal => new Refusal("invalid_input", problem);
  if (!isTimeZone(timeZone))
    throw refuse(`There is no time zone "${timeZone}". Use a name such as Europe/Paris or UTC.`);
  let times: number[];
  try {
    // In UTC, since a change of the clocks may bring two runs closer for one night.
    times = nextTimes(cron, "UTC", Date.now(), SAMPLED_RUNS);
  } catch (error) {
    const form = 'Give minute, hour, day, month and weekday, as in "0 9 * * 1-5".';
    throw refuse(`${messageOf(error)}. ${form}`);
  }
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
