// What passes between a worker and the relay when one of them, or the agent, fails at the worst moment.
import { expect, test } from "bun:test";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { stdioBridge } from "../../server/agents/mcp/bridge.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { connectMcp } from "../rigs/agent-client.ts";
import type { PuppetTurn } from "../rigs/puppet.ts";
import { type PuppetRelay, startPuppetRelay, untilGone } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

const QUESTION = "Which colour?";

/** The two ways in which an agent asks. Each resolves with the answer as the agent got it. */
const ways = {
  "its own question tool": (turn: PuppetTurn) => {
    const requestedSchema = { type: "object", properties: { colour: { type: "string" } } };
    return turn.request("elicitation/create", { mode: "form", message: QUESTION, requestedSchema });
  },
  ask_user: async (turn: PuppetTurn) => {
    await using tools = await turn.tools();
    return await tools.ask({ question: QUESTION });
  },
};

/** The bridge that a worker's agent starts if it takes no MCP server over HTTP. */
async function toolsOverStdio({ relay }: PuppetRelay, turn: PuppetTurn) {
  const token = turn.agent.mcpServers[0].headers[0].value.replace("Bearer ", "");
  const bridge = stdioBridge({ controlSocket: openHome(relay.home).controlSocket, token });
  const [command, ...args] = bridge.command;
  const transport = new StdioClientTransport({ command, args, env: { ...relay.env, ...bridge.env } });
  return { ...(await connectMcp(transport)), pid: transport.pid };
}

async function answerBlue({ relay }: PuppetRelay, id: string): Promise<void> {
  const card = await relay.untilCard(id);
  await relay.answer(card, card.form ? { values: { colour: "Blue" } } : { text: "Blue" });
}

/** An answer that is sent again goes ahead of any message, so it would be the next prompt. */
async function expectNoSecondDelivery({ relay, puppet }: PuppetRelay, id: string): Promise<void> {
  await relay.send(id, "Carry on");
  expect((await puppet.nextTurn()).text).toBe("Carry on");
  expect(await relay.cards()).toEqual([]);
}

test.each([
  ["the agent", (turn: PuppetTurn) => turn.crash("Gone")],
  ["its worker", (turn: PuppetTurn) => process.kill(turn.agent.parent, "SIGKILL")],
])(
  "an answer after which %s dies with no sign of life is undeliverable, and never sent again",
  async (_, kill) => {
    await using rig = await startPuppetRelay();
    const { relay } = rig;
    const { id, turn } = await rig.begin();
    const asked = ways.ask_user(turn);
    await answerBlue(rig, id);
    await asked;
    await until(async () => (await relay.history())[0]?.delivery === "delivered");

    kill(turn);
    await until(() => relay.workers().length === 0, "the worker's end");
    expect(await relay.history()).toMatchObject([
      { delivery: "undeliverable", reason: expect.stringContaining("may not have read it") },
    ]);
    await relay.restart();
    await expectNoSecondDelivery(rig, id);
  },
);

test("answers that come just after the agent has died: a question's goes to the next agent, an approval's does not", async () => {
  await using rig = await startPuppetRelay();
  const { relay, puppet } = rig;
  const { id, turn } = await rig.begin();
  await using tools = await toolsOverStdio(rig, turn);
  void tools.ask({ question: "Which size?" });
  await relay.untilCard(id);
  void ways["its own question tool"](turn);
  void turn.askToRun("make");
  await until(async () => (await relay.cards()).length === 3);

  // The frozen worker cannot report the death before the owner has answered.
  process.kill(turn.agent.parent, "SIGSTOP");
  for (const pid of [turn.agent.pid, tools.pid]) process.kill(pid, "SIGKILL");
  await untilGone(turn.agent.pid, tools.pid);
  for (const card of await relay.cards()) {
    if (card.kind === "approval") await relay.answer(card, { choices: ["Allow"] });
    else await relay.answer(card, card.form ? { values: { colour: "Blue" } } : { text: "Large" });
  }
  process.kill(turn.agent.parent, "SIGCONT");

  for (const answer of [/Answer: Large/, /Answer: .*Blue/]) {
    const resumed = await puppet.nextTurn();
    expect(resumed.text).toMatch(answer);
    resumed.end();
  }
  await relay.untilState(id, "idle");
  expect((await relay.history()).map(({ kind, delivery }) => `${kind} ${delivery}`).sort()).toEqual([
    "approval undeliverable",
    "question delivered",
    "question delivered",
  ]);
  await expectNoSecondDelivery(rig, id);
});

test("an agent that takes its tools over stdio gets an answer only once the relay has the receipt", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  await using tools = await toolsOverStdio(rig, turn);
  const onArrival = tools.ask({ question: QUESTION }).then(() => relay.query("SELECT delivery FROM cards"));
  await relay.untilCard(id);

  // The answer waits in the frozen bridge's socket, and the relay is dead before the bridge reads it.
  process.kill(tools.pid, "SIGSTOP");
  await answerBlue(rig, id);
  await until(() => relay.query("SELECT 1 FROM calls WHERE state = 'running'").length === 0);
  expect(await relay.history()).toMatchObject([{ delivery: "pending" }]);
  await relay.kill();
  process.kill(tools.pid, "SIGCONT");
  await relay.start();
  expect(await onArrival).toEqual([{ delivery: "delivered" }]);
});

test("an answer after which the agent spoke stays delivered when it dies", async () => {
  await using rig = await startPuppetRelay();
  const { id, turn } = await rig.begin();
  const asked = ways.ask_user(turn);
  await answerBlue(rig, id);
  await asked;
  turn.say("Blue it is");
  turn.crash("Gone");
  await rig.relay.untilState(id, "failed");
  expect(await rig.relay.history()).toMatchObject([{ delivery: "delivered" }]);
});

test.each(Object.entries(ways))(
  "relay and worker die together just after an answer to %s: it is not given again",
  async (_, ask) => {
    await using rig = await startPuppetRelay();
    const { relay } = rig;
    const { id, turn } = await rig.begin();
    const asked = ask(turn);
    await relay.untilCard(id);

    // The answer waits in the frozen worker's socket, and the relay is dead before the worker reads it.
    process.kill(turn.agent.parent, "SIGSTOP");
    await answerBlue(rig, id);
    await until(() => relay.query("SELECT 1 FROM calls WHERE state = 'running'").length === 0);
    expect(await relay.history()).toMatchObject([{ delivery: "pending" }]);
    process.kill(relay.pid(), "SIGSTOP");
    process.kill(turn.agent.parent, "SIGCONT");
    expect(JSON.stringify(await asked)).toContain("Blue");
    await relay.kill();
    process.kill(-turn.agent.parent, "SIGKILL");
    await untilGone(turn.agent.parent);

    await relay.start();
    await until(async () => (await rig.texts(id, "notice")).length > 0, "word of the interruption");
    await expectNoSecondDelivery(rig, id);
  },
);

test("an event that the relay cannot store is skipped, and those around it arrive once", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  relay.query(`CREATE TRIGGER poison BEFORE INSERT ON items WHEN new.text = 'Poison'
    BEGIN SELECT raise(ABORT, 'poisoned'); END`);
  turn.say("Before");
  turn.think("Poison");
  turn.say("After");
  turn.end();
  await relay.untilState(id, "idle");
  expect((await relay.items(id)).map(({ text }) => text)).toEqual(["Go", "Before", "After"]);
  expect(relay.output().stderr).toContain("poisoned");
});

test("no item passes 2 MB: text goes on in the next, and a notice, a title or an error is shortened", async () => {
  await using rig = await startPuppetRelay();
  const { id, turn } = await rig.begin();
  const pieces = ["a", "羊".repeat(500_000), "🐑".repeat(700_000)];
  const endless = "x".repeat(2_100_000);
  for (const piece of pieces) turn.say(piece);
  turn.update({ sessionUpdate: "notice", severity: "info", title: endless });
  turn.update({ sessionUpdate: "tool_call", toolCallId: "1", title: endless, rawOutput: endless });
  turn.fail(-32603, endless);
  await rig.relay.untilState(id, "failed");

  const sizes = rig.relay.query<{ kind: string; bytes: number }>(
    "SELECT kind, octet_length(text) + iif(kind = 'agent', 0, octet_length(details)) AS bytes FROM items",
  );
  expect(sizes.map(({ kind }) => kind).join()).toBe("user,agent,agent,agent,notice,tool,notice");
  expect(sizes.filter(({ bytes }) => bytes > 2_000_000)).toEqual([]);
  expect((await rig.texts(id, "agent")).join("") === pieces.join("")).toBe(true);
});

test("words that the agent never got are not called delivered, though their choice took effect", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  const allowed = turn.askToRun("make test");
  await relay.answer(await relay.untilCard(id), { choices: ["Allow"], text: "Then run the linter" });
  await allowed;
  turn.say("Running");
  await until(async () => (await relay.items(id)).some(({ text }) => text === "Running"));
  turn.crash("Gone");
  await until(async () => (await relay.history())[0]?.reason);
  expect(await relay.history()).toMatchObject([
    { delivery: "delivered", reason: "The turn ended before the agent was told what you wrote." },
  ]);

  await relay.send(id, "Plan it", { mode: "plan" });
  const planning = await rig.puppet.nextTurn();
  planning.say("The plan");
  planning.end();
  await relay.answer(await relay.untilCard(id), { choices: ["Stop"], text: "Not today" });
  expect((await relay.history())[0]?.reason).toContain("kept as a message");
});
