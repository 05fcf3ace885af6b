// What only Claude Code reports or needs.
import { expect, test } from "bun:test";
import { membersOf } from "../../server/supervisor/process-tree.ts";
import { until } from "../rigs/until.ts";
import { openBench } from "./bench.ts";
import { limitReached, withSubscription } from "./subscription.ts";

test("context and commands are reported, and the cost adds up over a resumed conversation", async () => {
  await using bench = await openBench("claude");
  await bench.turn("First", []);
  const first = await bench.facts();
  expect(first.context?.used).toBe(120);
  expect(first.commands?.map(({ name }) => name)).toContain("compact");
  expect(first.planWindows).toBeUndefined();

  for (const { pid } of bench.relay.workers()) process.kill(pid, "SIGTERM");
  await bench.expectSoon(async () => bench.relay.workers().length === 0, "the worker's end");
  await bench.turn("Second", []);
  expect((await bench.facts()).cost?.amount).toBeCloseTo(2 * Number(first.cost?.amount), 6);
});

test("a known command runs as a command", async () => {
  await using bench = await openBench("claude");
  await bench.turn("/init", []);
  expect(bench.history()).toContain("<command-name>/init</command-name>");
});

test("it can search without a card while planning", async () => {
  await using bench = await openBench("claude");
  await bench.writeFiles({ "shed.txt": "red paint" });
  await bench.begin("Plan it", [{ tool: { name: "Grep", input: { pattern: "red paint" } } }], {
    mode: "plan",
  });
  expect((await bench.card()).kind).toBe("plan");
  expect(bench.history()).toContain("shed.txt");
});

test("with relayTools off, the model is offered none of Beckon's tools", async () => {
  await using bench = await openBench("claude", (usual) => ({
    ...usual,
    config: { ...usual.config, relayTools: false },
  }));
  await bench.turn("Hello", []);
  const { tools } = await bench.model.sent("Hello");
  expect(tools).toContain("AskUserQuestion");
  expect(tools.join()).not.toContain("relay");
});

test("a subscription's usage limit shows its window, pauses, and the work goes on by itself once it lifts", async () => {
  await using bench = await openBench("claude", (_usual, url) => withSubscription(url));
  const reset = Math.floor(Date.now() / 1000) + 3600;
  await bench.begin("Paint the shed", [limitReached(reset)]);

  const id = await bench.id();
  const pausedUntil = await until(async () => (await bench.relay.conversation(id)).pausedUntil);
  expect(Date.parse(pausedUntil)).toBeGreaterThanOrEqual(reset * 1000);
  expect((await bench.facts()).planWindows).toEqual([
    { label: "5 hours", used: 1, resetsAt: new Date(reset * 1000).toISOString() },
  ]);

  await bench.relay.restart();
  expect(await bench.relay.conversation(id)).toMatchObject({ pausedUntil });
  expect(bench.model.requests).toHaveLength(1);

  // The hour passes, all but a second of it.
  await bench.relay.kill();
  bench.relay.query("UPDATE conversations SET paused_until = ?", String(Date.now() + 1000));
  await bench.relay.start();
  expect((await bench.model.sent("has now lifted")).history).toContain("Paint the shed");
  expect((await bench.relay.untilState(id, "idle")).pausedUntil).toBeUndefined();
});

test("when Claude Code dies behind its adapter, the next turn starts both again", async () => {
  await using bench = await openBench("claude");
  await bench.turn("Remember the walrus", []);
  await bench.begin("Talk", [{ text: "Endless words", hold: Promise.withResolvers().promise }]);
  for (const worker of bench.relay.workers()) {
    const behindAdapter = membersOf(worker).filter(
      ({ pid, parent }) => pid !== worker.pid && parent !== worker.pid,
    );
    for (const { pid } of behindAdapter) process.kill(pid, "SIGKILL");
  }
  await bench.relay.untilState(await bench.id(), "failed");
  await bench.turn("What was it?", []);
  expect((await bench.model.sent("What was it?")).history).toContain("Remember the walrus");
});
