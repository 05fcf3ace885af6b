import { expect, test } from "bun:test";
import { createPresence } from "../sync/presence.ts";
import { nextStep } from "./timing.ts";

const REMINDER_MS = 1_800_000;

test("an alert about a terminal waits for someone at the desk", () => {
  const alert = { stage: "new", since: 0, reminded: false, heldUntil: 15_000 } as const;
  const stepAt = (now: number) => nextStep(alert, { watchedUntil: 0, isSeen: false }, REMINDER_MS, now);
  expect([stepAt(0), stepAt(15_000)]).toEqual([{ do: "wait", until: 15_000 }, { do: "push" }]);
});

test.each([
  ["nobody has the app open", undefined, "new", 0, { do: "push" }],
  ["a hidden page counts for nothing", { visible: false, idle: 0, seen: 9 }, "new", 0, { do: "push" }],
  [
    "nor does one untouched for two minutes",
    { visible: true, idle: 120_000, seen: 9 },
    "new",
    0,
    { do: "push" },
  ],
  [
    "a watched page has three seconds",
    { visible: true, idle: 0, seen: 8 },
    "new",
    2999,
    { do: "wait", until: 3000 },
  ],
  ["and no more", { visible: true, idle: 0, seen: 8 }, "new", 3000, { do: "push" }],
  [
    "its acknowledgement holds the push back",
    { visible: true, idle: 0, seen: 9 },
    "new",
    100,
    { do: "watch" },
  ],
  [
    "until it is left untouched",
    { visible: true, idle: 0, seen: 9 },
    "watched",
    100,
    { do: "wait", until: 123_000 },
  ],
  ["a pushed card waits for its reminder", undefined, "sent", 100, { do: "wait", until: REMINDER_MS }],
  [
    "and a visit does not have it pushed again",
    { visible: true, idle: 0, seen: 9 },
    "sent",
    100,
    { do: "wait", until: REMINDER_MS },
  ],
])("%s", (_, viewer, stage, later, step) => {
  const start = 1_000_000;
  let now = 0;
  const presence = createPresence(() => now);
  now = start;
  if (viewer) presence.update({}, { ...viewer, touchedAt: start - viewer.idle });
  now = start + later;
  const attention = { watchedUntil: presence.watchedUntil(), isSeen: presence.hasSeen(9) };
  const expected = "until" in step ? { ...step, until: start + step.until } : step;
  expect(nextStep({ stage, since: start, reminded: false }, attention, REMINDER_MS, now)).toEqual(expected);
});
