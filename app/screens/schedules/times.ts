// The times that the editor's plain controls can set, to and from a cron expression, and in words.
import type { ScheduleSummary } from "../../../shared/features/schedules.ts";
import { timeSpan } from "../../../shared/text/time-span.ts";

/** `time` is HH:MM, and Sunday is day 0. */
export type Times =
  | { kind: "days"; days: number[]; time: string }
  | { kind: "hours"; hours: number }
  | { kind: "monthly"; day: number; time: string };

export const DAY_NAMES = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
export const WEEK = [1, 2, 3, 4, 5, 6, 0];
/** Only these divide a day evenly. */
export const HOUR_STEPS = [1, 2, 3, 4, 6, 8, 12];

export const deviceZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

export function cronOf(times: Times): string {
  if (times.kind === "hours") return times.hours === 1 ? "0 * * * *" : `0 */${times.hours} * * *`;
  const [hour, minute] = times.time.split(":").map(Number);
  if (times.kind === "monthly") return `${minute} ${hour} ${times.day} * *`;
  const days = times.days.toSorted().join(",");
  return `${minute} ${hour} * * ${times.days.length === 7 ? "*" : days.replace(/^1,2,3,4,5$/, "1-5")}`;
}

/** Undefined for an expression that the plain controls cannot show. */
export function timesOf(cron: string): Times | undefined {
  const fields = cron.trim().split(/\s+/).join(" ");
  const hourly = /^0 \*(?:\/(\d+))? \* \* \*$/.exec(fields);
  const hours = Number(hourly?.[1] ?? 1);
  if (hourly) return HOUR_STEPS.includes(hours) ? { kind: "hours", hours } : undefined;

  const [, minute, hour, day, weekdays] =
    /^([0-5]?\d) ([01]?\d|2[0-3]) (\*|\d\d?) \* (\S+)$/.exec(fields) ?? [];
  if (!minute || !hour || !weekdays) return undefined;
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day !== "*") {
    const isPlain = weekdays === "*" && Number(day) >= 1 && Number(day) <= 31;
    return isPlain ? { kind: "monthly", day: Number(day), time } : undefined;
  }
  const days = daysOf(weekdays);
  return days && { kind: "days", days, time };
}

function daysOf(field: string): number[] | undefined {
  const numbered = DAY_NAMES.reduce(
    (text, name, day) => text.replace(new RegExp(`${name}|${name.slice(0, 3)}`, "gi"), String(day)),
    field.replace(/^\*$/, "0-6"),
  );
  const days = new Set<number>();
  for (const part of numbered.split(",")) {
    const [, from, to = from] = /^([0-7])(?:-([0-7]))?$/.exec(part) ?? [];
    if (from === undefined || Number(to) < Number(from)) return undefined;
    for (let day = Number(from); day <= Number(to); day++) days.add(day % 7);
  }
  return WEEK.filter((day) => days.has(day));
}

/** Such as "Weekdays at 09:00". The zone is named unless it is this device's. */
export function whenInWords({
  cron,
  timeZone,
  everyMinutes,
}: Pick<ScheduleSummary, "cron" | "timeZone" | "everyMinutes">): string {
  if (!cron) return everyMinutes ? everyInWords(everyMinutes) : "Once";
  const words = cronInWords(cron);
  return timeZone && timeZone !== deviceZone() ? `${words} (${timeZone.replaceAll("_", " ")})` : words;
}

export function everyInWords(minutes: number): string {
  return `Every ${timeSpan(minutes * 60).replace(/^1 (?=\w+$)/, "")}`;
}

function cronInWords(cron: string): string {
  const minutes = Number(/^\*\/(\d+) \* \* \* \*$/.exec(cron)?.[1]);
  if (60 % minutes === 0) return everyInWords(minutes);
  const times = timesOf(cron);
  if (!times) return `By the cron expression ${cron}`;
  if (times.kind === "hours") return everyInWords(times.hours * 60);
  const clock = new Date(`2000-01-01T${times.time}Z`).toLocaleTimeString([], {
    timeStyle: "short",
    timeZone: "UTC",
  });
  return `${times.kind === "monthly" ? `Day ${times.day} of each month` : daysInWords(times.days)} at ${clock}`;
}

function daysInWords(days: number[]): string {
  const sets: Record<string, string> = { "1234560": "Every day", "12345": "Weekdays", "60": "Weekends" };
  return sets[days.join("")] ?? new Intl.ListFormat("en").format(days.map((day) => `${DAY_NAMES[day]}s`));
}

/** On this device's clock, such as "Mon, 4 Jan, 09:00". */
export function formatRunTime(iso: string): string {
  const date = new Date(iso);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const day = date.toLocaleDateString([], { weekday: "short", month: "short", day: "numeric", year });
  return `${day}, ${date.toLocaleTimeString([], { timeStyle: "short" })}`;
}
