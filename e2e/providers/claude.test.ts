// What only Claude Code reports or needs.

import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { membersOf } from "../../server/platform/processes/process-tree.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import type { RelayOptions } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { openBench } from "./bench.ts";
import { PNG } from "./picture.ts";
import { limitReached, withSubscription } from "./subscription.ts";

test.if(FULL_RUN)(
  "context and commands are reported, and the cost adds up over a resumed conversation, and outlasts it",
  async () => {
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

    const { conversations } = await bench.relay.api("GET /api/conversations");
    for (const { id } of conversations)
      await bench.relay.api("DELETE /api/conversations/:id", { params: { id } });
    const [usage] = (await bench.relay.api("GET /api/usage")).providers;
    expect(usage.costs[0].amount).toBeCloseTo(2 * Number(first.cost?.amount), 6);
  },
);

test.if(FULL_RUN)(
  "a project's command runs as a command in every mode, and waits for a turn of its own",
  async () => {
    await using bench = await openBench("claude");
    await bench.writeFiles({
      ".claude/commands/paint.md": "Paint the $ARGUMENTS with care.",
      ".claude/commands/survey.md": "---\nallowed-tools: Bash(touch:*)\n---\nSee !`touch seen`",
    });
    const rest = Promise.withResolvers<void>();
    await bench.begin("Talk", [{ text: "Some words", hold: rest.promise }]);
    const { id } = await bench.relay.send(await bench.id(), "/paint shed", { delivery: "steer" });
    rest.resolve();
    await bench.idle();
    expect(await bench.statusOf(id)).toBe("sent");
    expect(bench.history()).toContain("Paint the shed with care.");

    for (const mode of ["autopilot", "ask", "plan"] as const) {
      await bench.relay.send(await bench.id(), `/paint ${mode}`, { mode });
      await bench.model.sent(`Paint the ${mode} with care.`);
    }

    await bench.turn("/paint this", [], {
      mode: "agent",
      attachments: [await bench.upload("shed.png", PNG)],
    });
    expect(bench.history()).toMatch(/Paint the this\s.*shed\.png\] with care/);
    await bench.turn("/survey", [], { mode: "ask" });
    expect((await bench.items()).at(-1)?.text).toStartWith("The command did not run. Send it in Agent mode");
    expect((await bench.facts()).commands?.map(({ name }) => name)).not.toContain("model");
  },
);

test.if(FULL_RUN)(
  "a guarded conversation, which takes prompts verbatim, says that it cannot run a command",
  async () => {
    await using bench = await openBench("claude", undefined, { guarded: true });
    await bench.begin("/compact", []);
    expect((await bench.items()).at(-1)?.text).toContain("cannot run /compact");
    expect(bench.model.requests).toEqual([]);
  },
);

const idleAfterASecond = (usual: RelayOptions) => ({
  ...usual,
  config: { ...usual.config, workerIdleSeconds: 1 },
});
const loadTimers = { tool: { name: "ToolSearch", input: { query: "select:ScheduleWakeup,CronCreate" } } };
const wakeUp = {
  tool: {
    name: "ScheduleWakeup",
    input: { delaySeconds: 60, reason: "Paint dries", prompt: "Look again", noop: false },
  },
};

test.if(FULL_RUN)("its own timer keeps it past the idle limit, until the owner stops its tasks", async () => {
  await using bench = await openBench("claude", idleAfterASecond);
  await bench.turn("Wait for the paint", [loadTimers, wakeUp]);
  expect(await bench.tasks()).toMatchObject([{ kind: "timer", status: "running" }]);

  // A second conversation goes idle later, and its worker is ended first.
  const other = await bench.relay.createConversation("claude");
  await bench.relay.send(other.id, "Hello");
  await bench.relay.untilState(other.id, "idle");
  const holders = () => bench.relay.workers().map(({ conversationId }) => conversationId);
  await until(() => !holders().includes(other.id));
  const id = await bench.id();
  expect(holders()).toEqual([id]);

  const fork = await bench.relay.api("POST /api/conversations/:id/fork", {
    params: { id },
    body: { id: crypto.randomUUID() },
  });
  expect((await bench.relay.items(fork.id)).map(({ text }) => text)).toContainEqual(
    expect.stringContaining("Timers stopped"),
  );

  await bench.relay.api("POST /api/conversations/:id/stop", {
    params: { id },
    body: { id: crypto.randomUUID(), tasks: true },
  });
  await until(() => holders().length === 0);
  expect(await bench.tasks()).toMatchObject([{ status: "stopped" }]);
});

// Claude sleeps for a minute at least, and then until a minute begins.
test.if(FULL_RUN)(
  "its own timer fires beyond the idle limit, as a turn",
  async () => {
    await using bench = await openBench("claude", idleAfterASecond);
    await bench.turn("Wait for the paint", [
      loadTimers,
      wakeUp,
      { text: "Waiting" },
      { text: "It has dried" },
    ]);
    while (bench.model.requests.length < 4) await Bun.sleep(200);
    await until(() => bench.relay.workers().length === 0);
    expect((await bench.items()).slice(-2)).toMatchObject([
      { text: "Claude went on by itself." },
      { text: "It has dried" },
    ]);
    expect(await bench.tasks()).toMatchObject([{ status: "done" }]);
  },
  180_000,
);

test.if(FULL_RUN)(
  "a timer that a resumed history revives shows, unless the owner stopped it",
  async () => {
    const everyMinute = { tool: { name: "CronCreate", input: { cron: "* * * * *", prompt: "Look again" } } };
    await using stopped = await openBench("claude");
    await using rebooted = await openBench("claude");
    for (const bench of [stopped, rebooted]) {
      await bench.turn("Watch the paint", [loadTimers, everyMinute]);
      const stop = { params: { id: await bench.id() }, body: { id: crypto.randomUUID(), tasks: true } };
      if (bench === stopped) await bench.relay.api("POST /api/conversations/:id/stop", stop);
      else for (const { pid } of bench.relay.workers()) process.kill(pid, "SIGTERM");
      await until(() => bench.relay.workers().length === 0);
      await bench.turn("Hello again", []);
    }
    const before = [stopped, rebooted].map(({ model }) => model.requests.length);
    // Two firings of the one leave the other a whole minute.
    while (rebooted.model.requests.length < before[1] + 2) await Bun.sleep(200);
    expect(await rebooted.tasks()).toMatchObject([
      { status: "stopped" },
      { kind: "timer", status: "running" },
    ]);
    expect(stopped.model.requests).toHaveLength(before[0]);
  },
  240_000,
);

test.if(FULL_RUN)("its history follows it to the folder's new place", async () => {
  await using bench = await openBench("claude");
  await bench.turn("Remember the walrus", []);
  const cwd = `${bench.relay.folder}-2`;
  renameSync(bench.relay.folder, cwd);
  await bench.relay.api("PATCH /api/conversations/:id", { params: { id: await bench.id() }, body: { cwd } });
  await bench.turn("What was it?", []);
  expect(bench.history()).toContain("Remember the walrus");
});

test.if(FULL_RUN)(
  "it can search without a card while planning, and hand in a plan that is in no file",
  async () => {
    await using bench = await openBench("claude");
    await bench.writeFiles({ "shed.txt": "red paint" });
    const steps = [
      { tool: { name: "Grep", input: { pattern: "red paint" } } },
      { tool: { name: "ToolSearch", input: { query: "select:ExitPlanMode" } } },
      { text: "Paint the shed.", tool: { name: "ExitPlanMode", input: {} } },
    ];
    await bench.begin("Plan it", steps, { mode: "plan" });
    expect(await bench.card()).toMatchObject({ kind: "plan", detail: "Paint the shed." });
    expect(bench.history()).toContain("shed.txt");
  },
);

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

test.if(FULL_RUN)(
  "a subscription's usage limit shows its window, pauses, and the work goes on by itself once it lifts",
  async () => {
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
  },
);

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
