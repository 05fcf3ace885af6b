import { expect, test } from "bun:test";
import type { Watched } from "./tables.ts";
import { pollWait } from "./watcher.ts";

/** In the first day after a change. */
function polls(checksState: string, problem?: string): number[] {
  const watched = { pullRequest: { checksState }, changedAt: 0, problem } as Watched;
  const times = [0];
  for (let now = 0; now < 24 * 3600_000; times.push(now)) now += pollWait(watched, now);
  return times;
}

test("polling starts at ten seconds and backs off, least while checks run", () => {
  expect(polls("passed").slice(0, 5)).toEqual([0, 10_000, 20_000, 30_000, 45_000]);
  expect(polls("passed").length).toBeLessThan(110);
  expect(polls("running").length).toBeWithin(200, 230);
  expect(polls("running", "It cannot be reached.")).toEqual(polls("passed"));
});
