import { expect, test } from "bun:test";
import { choose } from "../rigs/api-client.ts";
import { isAlive, startPuppetRelay, untilGone } from "../rigs/puppet-relay.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

const COLOUR = { question: "Which colour?", options: ["Red", "Blue"] };

test("the relay dies: the turn goes on, and what was said, asked and queued meanwhile arrives once", async () => {
  await using rig = await startPuppetRelay();
  const { relay, puppet } = rig;
  const { id, turn } = await rig.begin();
  await using tools = await turn.tools();
  await relay.send(id, "queued before the crash");
  turn.say("before ");
  await until(async () => (await rig.texts(id, "agent")).length > 0);

  await relay.kill();
  turn.say("during ");
  const asked = tools.ask(COLOUR);
  await relay.start();
  const card = await relay.untilCard(id);
  await relay.restart();
  expect(await relay.cards()).toEqual([card]);
  await relay.answer(card, { choices: ["Blue"] });
  expect((await asked).structuredContent).toEqual({
    answers: [{ question: "Which colour?", answer: "Blue" }],
    timedOut: false,
  });

  await relay.kill();
  turn.say("after");
  turn.end();
  await relay.start();
  const next = await puppet.nextTurn();
  expect(next.text).toEndWith("queued before the crash");
  expect(puppet.turns).toHaveLength(2);
  expect((await rig.texts(id, "agent")).join("")).toBe("before during after");
  await until(async () => (await relay.history())[0].delivery === "delivered");
});

test("a prompt acknowledged just before the relay dies runs once", async () => {
  await using rig = await startPuppetRelay();
  const { id } = await rig.relay.createConversation("puppet");
  await rig.relay.send(id, "Only once");
  await rig.relay.restart();
  (await rig.puppet.nextTurn()).end();
  await rig.relay.untilState(id, "idle");
  expect(rig.puppet.turns).toHaveLength(1);
  expect(await rig.texts(id, "notice")).toEqual([]);
});

test("the agent dies: the turn fails with its last words, its cards close, and the next prompt resumes", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  const child = await turn.spawnChild();
  await using tools = await turn.tools();
  void tools.ask(COLOUR);
  const card = await relay.untilCard(id);
  turn.crash("out of widgets");

  expect((await relay.untilState(id, "failed")).openCards).toBe(0);
  expect(await rig.texts(id, "notice")).toEqual([expect.stringContaining("out of widgets")]);
  await expect(relay.answer(card, { text: "Red" })).rejects.toThrow("card_closed");
  await untilGone(child, turn.agent.parent);

  await relay.send(id, "Again");
  expect((await rig.puppet.nextTurn()).agent).toMatchObject({
    resumed: true,
    sessionId: turn.agent.sessionId,
  });
});

test.each(["SIGKILL", "SIGTERM"])(
  "the worker gets %s: approvals close, a question stays, and its answer resumes",
  async (signal) => {
    await using rig = await startPuppetRelay();
    const { relay, puppet } = rig;
    const { id, turn } = await rig.begin("The first prompt");
    const child = await turn.spawnChild();
    await using tools = await turn.tools();
    void tools.ask({ question: "Which size?" }, COLOUR);
    await relay.answer(await relay.untilCard(id), { text: "Large" });
    void turn.askToRun("make");
    await until(async () => (await relay.cards()).length === 2);
    await relay.send(id, "Queued behind the card");

    process.kill(turn.agent.parent, signal);
    await untilGone(turn.agent.pid, child);
    await until(() => relay.workers().length === 0);
    expect(await rig.texts(id, "notice")).toEqual([expect.stringContaining("Interrupted")]);
    expect((await relay.conversation(id)).state).toBe("waiting");
    const [card, ...others] = await relay.cards();
    expect([card.question, others]).toEqual(["Which colour?", []]);

    await relay.answer(card, { choices: ["Red"] });
    const resumed = await puppet.nextTurn();
    expect(resumed.agent.sessionId).toBe(turn.agent.sessionId);
    expect(resumed.text).toContain(
      "Question: Which size?\nAnswer: Large\n\nQuestion: Which colour?\nAnswer: Red",
    );
    resumed.end();
    expect((await puppet.nextTurn()).text).toEndWith("Queued behind the card");
    expect(puppet.turns.filter(({ text }) => text.includes("The first prompt"))).toHaveLength(1);
    expect((await relay.history()).map(({ status, delivery }) => delivery ?? status)).toEqual([
      "delivered",
      "closed",
      "delivered",
    ]);
  },
);

test("an agent that goes a moment before its worker was interrupted, not broken", async () => {
  await using rig = await startPuppetRelay();
  const { id, turn } = await rig.begin();
  await using tools = await turn.tools();
  void tools.ask(COLOUR);
  const card = await rig.relay.untilCard(id);
  process.kill(turn.agent.pid, "SIGTERM");
  await untilGone(turn.agent.pid);
  process.kill(turn.agent.parent, "SIGTERM");
  await until(async () => (await rig.texts(id, "notice")).length > 0);
  expect(await rig.relay.cards()).toEqual([card]);
});

test("answers that a dead worker never delivered: a question's is sent as a prompt, an approval's is undeliverable", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { turn } = await rig.begin();
  await using tools = await turn.tools();
  void tools.ask(COLOUR);
  const question = await relay.untilCard();
  void turn.askToRun("make");
  const approval = await until(async () => (await relay.cards())[1]);

  process.kill(turn.agent.parent, "SIGSTOP");
  expect((await relay.answer(question, { choices: ["Blue"] })).delivery).toBe("pending");
  await relay.answer(approval, choose(approval, "allow"));
  process.kill(turn.agent.parent, "SIGKILL");

  expect((await rig.puppet.nextTurn()).text).toContain("Answer: Blue");
  expect((await relay.history())[0]).toMatchObject({
    id: approval.id,
    delivery: "undeliverable",
    reason: "The turn was interrupted.",
  });
});

test("five conversations, one with a card, go on after SIGTERM, SIGKILL and a reboot", async () => {
  await using rig = await startPuppetRelay();
  const { relay, puppet } = rig;
  const all = [];
  for (let count = 0; count < 5; count++) all.push(await rig.begin(`Task ${count}`));
  const [asking, ...others] = all;
  await using tools = await asking.turn.tools();
  void tools.ask(COLOUR);
  const card = await relay.untilCard();

  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    await relay.kill(signal);
    await relay.start();
    for (const { id, turn } of others) {
      turn.say(signal);
      await until(async () => (await rig.texts(id, "agent")).join("").endsWith(signal));
    }
  }
  await relay.kill();
  for (const { turn } of all) process.kill(-turn.agent.parent, "SIGKILL");
  await relay.start();

  for (const { id, turn } of others) {
    await relay.untilState(id, "idle");
    await relay.send(id, "Go on");
    expect((await puppet.nextTurn()).agent.sessionId).toBe(turn.agent.sessionId);
  }
  await relay.answer(card, { choices: ["Red"] });
  expect((await puppet.nextTurn()).text).toContain("Answer: Red");
  expect(puppet.turns).toHaveLength(10);
});

test("an agent that ignores Stop is ended with its children, across a restart, and the next prompt resumes", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  const child = await turn.spawnChild();
  turn.onCancel = () => undefined;
  await relay.stop(id);
  await relay.restart();
  await relay.send(id, "Try another way");

  const next = await rig.puppet.nextTurn();
  expect([turn.agent.pid, turn.agent.parent, child].some(isAlive)).toBe(false);
  expect(next.agent).toMatchObject({ resumed: true, sessionId: turn.agent.sessionId });
  expect(await rig.texts(id, "notice")).toEqual(["Stopped."]);
});

test("twenty idle conversations leave no process and resume on demand; one with a card keeps its agent", async () => {
  await using rig = await startPuppetRelay({ config: { workerIdleSeconds: 0.2 } });
  const { relay } = rig;
  const waiting = await rig.begin();
  const permission = waiting.turn.askToRun("make");
  const finished = [];
  for (let count = 0; count < 20; count++) {
    const { id, turn } = await rig.begin();
    finished.push({ id, turn, child: await turn.spawnChild() });
    turn.end();
  }
  await untilGone(...finished.flatMap(({ turn, child }) => [turn.agent.pid, turn.agent.parent, child]));

  const card = await relay.untilCard(waiting.id);
  await relay.answer(card, choose(card, "allow"));
  expect(await permission).toBe("allow");
  for (const { id, turn } of [finished[0], finished[19]]) {
    await relay.send(id, "More");
    expect((await rig.puppet.nextTurn()).agent).toMatchObject({
      resumed: true,
      sessionId: turn.agent.sessionId,
    });
  }
}, 120_000);

test("a worker started with other settings finishes its turn and is then replaced", async () => {
  await using rig = await startPuppetRelay();
  const { relay, puppet } = rig;
  const { id, turn } = await rig.begin();
  const providers = { puppet: { ...puppet.providers.puppet, env: { EDITION: "new" } } };
  await Bun.write(`${relay.home}/config.json`, JSON.stringify({ providers }));
  await relay.restart();
  await relay.send(id, "Next");
  turn.say("still here");
  turn.end();
  expect((await puppet.nextTurn()).agent).toMatchObject({ resumed: true, env: { EDITION: "new" } });
  expect(await rig.texts(id, "agent")).toEqual(["still here"]);
});

test("garbage and unknown requests from an agent do not end its turn, and text split inside a character stays whole", async () => {
  await using rig = await startPuppetRelay();
  const { id, turn } = await rig.begin();
  turn.print("npm warn: not JSON\n{half\n[1,2]\nnull\n");
  expect((await turn.request("vendor/unheard_of", {})).error).toMatchObject({ code: -32601 });
  turn.say("Fine \ud83d");
  await until(async () => (await rig.texts(id, "agent")).length > 0);
  turn.say("\ude00");
  turn.end();
  await rig.relay.untilState(id, "idle");
  expect(await rig.texts(id, "agent")).toEqual(["Fine 😀"]);
});

test.each([
  ["is absent", ["no-such-agent", "--acp"], "no-such-agent"],
  ["exits at once", ["sh", "-c", "echo 'bad flag' >&2; exit 2"], "bad flag"],
  ["prints garbage and exits", ["sh", "-c", "echo 'Usage: agent [options]'"], "Usage: agent"],
])("an agent that %s fails the turn, says why, and keeps the prompt", async (_, command, cause) => {
  await using relay = await startRelay({ config: { providers: { mine: { command } } } });
  const { id } = await relay.createConversation("mine");
  await relay.send(id, "Hello");
  await relay.untilState(id, "failed");
  const items = await relay.items(id);
  expect(items[0]).toMatchObject({ kind: "user", text: "Hello" });
  expect(items.at(-1)).toMatchObject({
    kind: "notice",
    level: "error",
    text: expect.stringContaining(cause),
  });
});

test("an agent that is not signed in says so", async () => {
  await using rig = await startPuppetRelay();
  const { id, turn } = await rig.begin();
  turn.fail(-32000, "Authentication required");
  await rig.relay.untilState(id, "failed");
  expect(await rig.texts(id, "notice")).toEqual([expect.stringMatching(/sign(ed)? in/i)]);
});
