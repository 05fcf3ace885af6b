import * as z from "zod";

const EXPECTED = 'expected times and a zone, as in {"from": "22:00", "to": "07:00", "tz": "Europe/Paris"}';
const clock = z
  .string(EXPECTED)
  .trim()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/)
  .describe("HH:MM");

export const quietHoursSchema = z.object(
  { from: clock, to: clock, tz: z.string(EXPECTED).refine(isZone).optional() },
  EXPECTED,
);
export type QuietHours = z.infer<typeof quietHoursSchema>;

const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;

/** `time` itself, or the end of the quiet hours in which it falls. Without `tz` they are in the relay's zone. */
export function afterQuietHours({ from, to, tz }: QuietHours, time: number): number {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: tz, timeStyle: "short", hourCycle: "h23" });
  const minutesAfterStart = (clockTime: string): number =>
    (minutesOf(clockTime) - minutesOf(from) + DAY_MINUTES) % DAY_MINUTES;
  const isQuiet = (at: number): boolean => minutesAfterStart(format.format(at)) < minutesAfterStart(to);
  if (!isQuiet(time)) return time;
  // Advance a minute at a time, because daylight saving time may begin or end during the quiet hours.
  let end = time - (time % MINUTE_MS);
  while (isQuiet(end)) end += MINUTE_MS;
  return end;
}

function minutesOf(clockTime: string): number {
  const [hours = 0, minutes = 0] = clockTime.split(":").map(Number);
  return hours * 60 + minutes;
}

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
