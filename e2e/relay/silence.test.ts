// When a silent turn counts as stalled, and what the host's sleep does to a wait.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { connectAgent } from "../rigs/agent-client.ts";
import { choose } from "../rigs/api-client.ts";
import { openLive } from "../rigs/live-client.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { BECKON, startRelay, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

const MINUTE_MS = 60_000;
const SLEEPY = BECKON.toSpliced(1, 0, "--preload", join(import.meta.dirname, "sleepy-clock.ts"));
const BUILD = { sessionUpdate: "tool_call", toolCallId: "1", title: "Build", status: "in_progress" };

function backdate(relay: TestRelay, id: string, milliseconds: number): void {
  relay.query(
    "UPDATE turns SET started_at = ?1, last_output_at = iif(last_output_at, ?1, NULL) WHERE conversation_id = ?2",
    String(Date.now() - milliseconds),
    id,
  );
}

async function stalledAfter(relay: TestRelay, id: string, minutes: number) {
  backdate(relay, id, minutes * MINUTE_MS);
  return (await relay.conversation(id)).turn?.stalled;
}

function untilTool(relay: TestRelay, id: string, status: string) {
  return until(async () => {
    const last = (await relay.items(id)).findLast((item) => item.kind === "tool");
    return last?.tool.status === status;
  }, `a tool that is ${status}`);
}

test("each phase has its own timeout, and a heartbeat is not output", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  expect([await stalledAfter(relay, id, 1), await stalledAfter(relay, id, 2)]).toEqual([undefined, "idle"]);

  turn.update(BUILD);
  await untilTool(relay, id, "running");
  expect([await stalledAfter(relay, id, 29), await stalledAfter(relay, id, 30)]).toEqual([undefined, "tool"]);

  turn.update({ ...BUILD, sessionUpdate: "tool_call_update" });
  turn.update({ sessionUpdate: "notice", severity: "info", title: "Still here" });
  await until(async () => (await rig.texts(id, "notice")).length > 0);
  expect((await relay.conversation(id)).turn?.stalled).toBe("tool");

  turn.update({ sessionUpdate: "tool_call_update", toolCallId: "1", status: "completed" });
  await untilTool(relay, id, "done");
  expect((await relay.conversation(id)).turn?.stalled).toBeUndefined();
  expect([await stalledAfter(relay, id, 4), await stalledAfter(relay, id, 5)]).toEqual([undefined, "model"]);
});

test("a device is told of a stall when its time comes", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id } = await rig.begin();
  using live = await openLive(relay.url, { authorization: `Bearer ${relay.token}` });
  backdate(relay, id, 2 * MINUTE_MS - 1000);
  await relay.api("PATCH /api/conversations/:id", { params: { id }, body: { title: "Silent" } });
  await until(() => JSON.stringify(live.events()).includes('"stalled":"idle"'), "word of the stall");
});

test("a card, compaction and a wait on the relay are no stall, and the clock starts again after each", async () => {
  await using rig = await startPuppetRelay({ config: { agentSessions: true } });
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  const stalled = async () => (await relay.conversation(id)).turn?.stalled;

  const permission = turn.askToRun("make");
  const approval = await relay.untilCard(id);
  expect(await stalledAfter(relay, id, 60)).toBeUndefined();
  await relay.answer(approval, choose(approval, "allow"));
  await permission;
  expect(await stalled()).toBeUndefined();

  turn.update({ sessionUpdate: "compaction_update", compactionId: "1", status: "in_progress" });
  await untilTool(relay, id, "running");
  expect(await stalledAfter(relay, id, 60)).toBeUndefined();
  turn.update({ sessionUpdate: "compaction_update", compactionId: "1", status: "completed" });
  await untilTool(relay, id, "done");
  expect(await stalled()).toBeUndefined();
  expect(await stalledAfter(relay, id, 60)).toBe("model");

  const other = await rig.begin();
  await using tools = await turn.tools();
  const message_id = (await relay.conversation(other.id)).turn?.id;
  const waited = tools.call("relay_tool", { action: "wait", relay: "this", session: other.id, message_id });
  await until(() => relay.query("SELECT 1 FROM calls").length > 0, "the call");
  expect(await stalledAfter(relay, id, 60)).toBeUndefined();
  other.turn.end();
  expect((await waited).structuredContent).toMatchObject({ status: "done" });
  expect(await stalled()).toBeUndefined();
});

test("the time for which the host slept is no silence", async () => {
  await using puppet = await createPuppet();
  await using relay = await startRelay({ command: SLEEPY, config: { providers: puppet.providers } });
  const { id } = await relay.createConversation("puppet");
  await relay.send(id, "Go");
  await puppet.nextTurn();

  process.kill(relay.pid(), "SIGUSR2");
  await until(() => relay.output().stdout.includes("Slept"));
  const { turn } = await relay.conversation(id);
  expect(turn?.stalled).toBeUndefined();
  expect(Date.parse(turn?.lastOutputAt ?? "")).toBeGreaterThan(Date.now() + 59 * MINUTE_MS);
});

test("a card whose time ran out while the host slept expires when it wakes", async () => {
  await using relay = await startRelay({ command: SLEEPY, config: { cardTimeoutSeconds: 1800 } });
  await using agent = await connectAgent(relay);
  const asked = agent.ask({ question: "Deploy?" });
  await relay.untilCard();

  process.kill(relay.pid(), "SIGUSR2");
  const answer = "[No user response before timeout — continue according to the current relay mode.]";
  expect((await asked).structuredContent).toEqual({
    answers: [{ question: "Deploy?", answer }],
    timedOut: true,
  });
});
