import { expect, test } from "bun:test";
import { afterReports } from "./terminal-state.ts";

const note = { agent: "copilot", moment: "waits", at: 100 };
const happening = (state: string, at: number) => ({ type: "state", state, at });
const stateAfter = (...happenings: object[]) =>
  afterReports({ state: "working", at: 50 }, note, { happenings }).state;

test("a prompt that is cancelled at the desk ends the turn, in whichever order that is written", () => {
  const [abort, completed] = [happening("idle", 200), happening("working", 210)];
  expect([stateAfter(abort, completed), stateAfter(completed, abort)]).toEqual(["idle", "idle"]);
});

test("the end of an earlier turn does not end a wait", () => {
  expect(stateAfter(happening("idle", 90))).toBe("waiting");
});
