import { expect, test } from "bun:test";
import { cronOf, timesOf, whenInWords } from "./times.ts";

const upcoming = (cron: string): number[] => {
  let time = Date.parse("2030-01-01");
  return Array.from({ length: 20 }, () => {
    time = Number(Bun.cron.parse(cron, time, { tz: "UTC" }));
    return time;
  });
};

test.each([
  ["0 9 * * 1-5", /^Weekdays at 0?9:00/],
  ["00  09 * * MON-fri", /^Weekdays at 0?9:00/],
  ["30 7 * * 6,7", /^Weekends at 0?7:30/],
  ["5 0 * * *", /^Every day at (12|00):05/],
  ["0 9 * * 0,3", /^Wednesdays and Sundays at/],
  ["0 9 31 * *", /^Day 31 of each month at/],
  ["0 * * * *", /^Every hour$/],
  ["0 */6 * * *", /^Every 6 hours$/],
])("the controls show %s, and write it back with the same times", (cron, words) => {
  expect(whenInWords({ cron })).toMatch(words);
  const times = timesOf(cron);
  expect(times && upcoming(cronOf(times))).toEqual(upcoming(cron));
});

test.each([
  "0 */5 * * *",
  "*/7 * * * *",
  "0 9 1 * 1",
  "0 9 * 1 *",
  "0 9 * * 1-5/2",
  "0 24 * * *",
  "0 9 0 * *",
])("%s is not put in words that would be wrong", (cron) => {
  expect(timesOf(cron)).toBeUndefined();
  expect(whenInWords({ cron })).toBe(`By the cron expression ${cron}`);
});
