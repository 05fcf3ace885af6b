import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { nextWake, timingOf } from "./delivery.ts";
import { evaluateWatch } from "./evaluate.ts";
import { defaultEventTypes, type Feed } from "./feed-schema.ts";
import { type PendingNotice, ranks } from "./pending-notices.ts";
import type { Watch } from "./watch-table.ts";
import { compose, lineOf } from "./wording.ts";

const MINUTE = 60_000;
const at = Date.parse;
const notice = (rank: number, line = "", dueAt = 0) => ({ rank, line, dueAt }) as PendingNotice;
const watch: Watch = {
  id: "w",
  watcher: "me",
  cursor: 0,
  createdAt: 0,
  sessions: "all",
  titles: {},
  events: defaultEventTypes,
};

test("quiet hours hold normal notices until morning, over a change of clocks, and never what is urgent", () => {
  const quiet = { createdAt: 0, quietHours: { from: "22:00", to: "7:00", tz: "Europe/Paris" } };
  const night = at("2030-03-30T23:30:20+01:00");
  expect(timingOf(quiet, "turn_end", 0, night).dueAt).toBe(at("2030-03-31T07:00:00+02:00"));
  expect(timingOf(quiet, "error", 30_000, night).dueAt).toBe(night);
  expect(timingOf(quiet, "turn_end", 30_000, at("2030-03-30T21:00:00+01:00")).dueAt).toBe(
    at("2030-03-30T21:00:30+01:00"),
  );
});

test("a digest holds notices until its next turn", () => {
  const timing = timingOf({ createdAt: MINUTE, digestMinutes: 10 }, "turn_end", 0, 14 * MINUTE);
  expect([timing.heldUntil, timing.dueAt]).toEqual([21 * MINUTE, 21 * MINUTE]);
});

test("after twenty wakes in an hour, normal notices come every ten minutes", () => {
  const wakeTimes = Array(20).fill(50 * MINUTE);
  expect(nextWake([notice(ranks.normal, "", 51 * MINUTE)], wakeTimes.slice(1))).toBe(51 * MINUTE);
  expect(nextWake([notice(ranks.normal, "", 51 * MINUTE)], wakeTimes)).toBe(60 * MINUTE);
  expect(nextWake([notice(ranks.urgent, "", 51 * MINUTE)], wakeTimes)).toBe(51 * MINUTE);
});

test("commands that succeed wake nobody unless that was asked for", () => {
  const event = { cursor: 1, key: "k", type: "task_finished", session: "s", title: "", fields: {} };
  const feed: Feed = { cursor: 1, happenings: [event], working: [] };
  expect(evaluateWatch(watch, feed, undefined, 0).notices).toEqual([]);
  expect(evaluateWatch({ ...watch, events: ["task_finished"] }, feed, undefined, 0).notices).toEqual([event]);
});

test("a heartbeat ticks only while work runs", () => {
  let state: Watch = { ...watch, events: ["heartbeat", "all_idle"], heartbeatMinutes: 5 };
  const types = [
    [0, 0],
    [10, 1],
    [12, 1],
    [15, 1],
    [16, 0],
    [30, 0],
  ].map(([minute = 0, busy = 0]) => {
    const working = Array(busy).fill({ session: "s", title: "" });
    const evaluation = evaluateWatch(
      state,
      { cursor: 0, happenings: [], working },
      undefined,
      minute * MINUTE,
    );
    state = evaluation.watch ?? state;
    return evaluation.notices.map(({ type }) => type).join();
  });
  expect(types).toEqual(["", "", "", "heartbeat", "all_idle", ""]);
});

test("a message has under forty lines, and keeps urgent ones that do not fit for the next", () => {
  const many = (rank: number, count: number) =>
    Array.from({ length: count }, (_, n) => notice(rank, `${rank}-${n}`));
  const mixed = compose([...many(ranks.normal, 50), ...many(ranks.urgent, 2)]);
  expect(mixed.text.split("\n")).toHaveLength(39);
  expect(mixed.text).toMatch(/^1-0\n1-1\n2-14\n.*2-49\n\[relay event\] 14 earlier/s);
  expect(compose(many(ranks.urgent, 50)).sent).toHaveLength(38);
});

test("whatever its fields hold, an event is one marked line", async () => {
  const hostile = fc.string({
    unit: fc.constantFrom("\n", "\r", "\u2028", "\u0085", "\u202e", '"', "\\", " x=", "a"),
  });
  await fc.assert(
    fc.property(hostile, hostile, (title, text) => {
      const line = lineOf({ key: "k", type: "turn_end", title, text, fields: { answer: text } }, "this");
      expect(line).toMatch(
        /^\[relay event\] turn_end( (answer|relay|title|preview)="([^"\\\p{C}\p{Zl}]|\\["\\])*")+$/u,
      );
    }),
    { seed: 6, numRuns: 200 },
  );
});
