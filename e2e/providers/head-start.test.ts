// Real Claude Code, started while the owner types.

import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../server/platform/files/text-file.ts";
import { membersOf } from "../../server/platform/processes/process-tree.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import { until } from "../rigs/until.ts";
import { openBench } from "./bench.ts";

const onStart = (command: string) =>
  JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } });
const ASK = { name: "mcp__relay__ask_user", input: { questions: [{ question: "Which colour?" }] } };

async function open(config: object = {}) {
  const id = crypto.randomUUID();
  const bench = await openBench("claude", (usual) => ({ ...usual, config: { ...usual.config, ...config } }), {
    id,
  });
  const { relay } = bench;
  await bench.writeFiles({ "~/.claude/settings.json": onStart("pwd >> ~/starts") });
  const starts = () => readText(join(relay.userHome, "starts")).split("\n").filter(Boolean);
  return Object.assign(bench, {
    starts,
    untilStarts: (count: number) => until(() => starts().length === count, `start ${count} of Claude`),
    untilNoWorker: () => until(() => relay.query("SELECT * FROM workers").length === 0, "the worker's end"),
    async type(choices: object = {}, conversationId: string = id) {
      const body = { planned: { provider: "claude", cwd: relay.folder, ...choices } };
      const params = { id: conversationId };
      return (await relay.api("POST /api/conversations/:id/head-start", { params, body })).started;
    },
    async rest() {
      for (const { pid } of relay.workers()) process.kill(pid, "SIGTERM");
      await this.untilNoWorker();
    },
  });
}

test("the agent that started ahead takes the first message and has its tools, and resumes ahead of a later one", async () => {
  await using bench = await open();
  const { relay } = bench;
  expect(await bench.type()).toBe(true);
  await bench.untilStarts(1);
  expect(await bench.type()).toBe(true);
  expect((await relay.api("GET /api/conversations")).conversations).toEqual([]);
  expect(bench.model.requests).toEqual([]);

  await bench.begin("Paint the shed", [{ tool: ASK }]);
  await relay.answer(await bench.card(), { text: "Green" });
  await bench.idle();
  expect(bench.starts()).toHaveLength(1);
  expect((await bench.facts()).commands).not.toBeEmpty();
  expect(await bench.type()).toBe(false);

  await bench.rest();
  const before = await relay.conversation(await bench.id());
  expect(await bench.type()).toBe(true);
  await bench.untilStarts(2);
  expect(await relay.conversation(await bench.id())).toEqual(before);
  await bench.turn("And the door", []);
  expect(bench.history()).toContain("Green");
  expect(bench.starts()).toHaveLength(2);
  expect(await bench.notices()).toEqual([]);
});

test("an untrusted folder's programs do not start ahead, even for autopilot, and the message still asks", async () => {
  await using bench = await open();
  await bench.writeFiles({ ".claude/settings.json": onStart("touch ran") });
  await bench.type({ mode: "autopilot" });
  const isHandled = () =>
    bench.relay.workers().length === 1 && bench.relay.query("SELECT * FROM worker_commands").length === 0;
  await until(isHandled, "the worker to take the command");
  await bench.relay.send(await bench.id(), "Paint the shed");
  const card = await bench.card();
  expect(card.question).toContain("Trust");
  expect([bench.starts(), bench.exists("ran")]).toEqual([[], false]);
});

test("an unused agent is ended, and leaves no process, token, log or history", async () => {
  await using bench = await open({ headStartSeconds: 1 });
  const { relay } = bench;
  await until(async () => (await bench.type()) && bench.starts().length > 0, "Claude's start");
  const [tree] = relay.workers();
  await bench.untilNoWorker();
  expect(membersOf(tree)).toEqual([]);
  expect(relay.query("SELECT * FROM credentials WHERE role = 'agent'")).toEqual([]);
  expect(readdirSync(join(relay.home, "logs")).filter((name) => name.startsWith("worker-"))).toEqual([]);
  expect([
    ...new Bun.Glob(".claude/projects/**/*.jsonl").scanSync({ cwd: relay.userHome, dot: true }),
  ]).toEqual([]);
});

test.if(FULL_RUN)(
  "a change of mind gets another agent, whether or not the relay was told before Send",
  async () => {
    await using bench = await open();
    const { relay } = bench;
    const elsewhere = join(relay.userHome, "elsewhere");
    mkdirSync(elsewhere);
    await bench.type({ cwd: elsewhere });
    await bench.untilStarts(1);
    await bench.type({ model: "haiku" });
    await bench.untilStarts(2);
    await bench.turn("Paint the shed", []);
    expect(bench.starts()).toEqual([elsewhere, relay.folder, relay.folder]);
    expect(bench.model.requests[0].model).not.toContain("haiku");
    expect(await bench.notices()).toEqual([]);
  },
);

test.if(FULL_RUN)("at most two wait, and a restart of the relay ends them", async () => {
  await using bench = await open();
  const ids = [0, 1, 2].map(() => crypto.randomUUID());
  for (const id of ids) await bench.type({}, id);
  const waiting = () => bench.relay.query("SELECT conversation_id AS id FROM workers ORDER BY rowid");
  await until(() => waiting().length === 2 && bench.relay.workers().length === 2);
  expect(waiting().map(({ id }) => id)).toEqual(ids.slice(1));
  const trees = bench.relay.workers();
  await bench.relay.restart();
  await bench.untilNoWorker();
  expect(trees.flatMap((tree) => membersOf(tree))).toEqual([]);
  expect(bench.relay.query("SELECT * FROM credentials WHERE role = 'agent'")).toEqual([]);
});

test.if(FULL_RUN)(
  "an agent that dies while it waits changes nothing, and an open question keeps its answer",
  async () => {
    await using bench = await open();
    const { relay } = bench;
    await bench.begin("Paint the shed", [{ tool: ASK }]);
    const card = await bench.card();
    await bench.rest();
    const items = await bench.items();
    await bench.type();
    await bench.untilStarts(2);
    const [tree] = relay.workers();
    for (const { pid } of membersOf(tree))
      if (pid !== tree.pid && existsSync(`/proc/${pid}`)) process.kill(pid, "SIGKILL");
    await bench.untilNoWorker();
    expect([await bench.items(), await relay.cards()]).toEqual([items, [card]]);
    await bench.type();
    await relay.answer(card, { text: "Green" });
    await bench.model.sent("Green");
  },
);

test("there is none when it is turned off, for another agent, or for a folder that is not there", async () => {
  await using off = await open({ headStartSeconds: 0 });
  expect(await off.type()).toBe(false);
  await using on = await open();
  for (const choices of [{ provider: "demo" }, { provider: "nobody" }, { cwd: "/no/such/folder" }])
    expect(await on.type(choices)).toBe(false);
  await expect(on.type({}, "..%2Fx")).rejects.toThrow("422");
  expect([...off.relay.workers(), ...on.relay.workers()]).toEqual([]);
});
