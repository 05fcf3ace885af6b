// What keeps the owner in control of agents that work together.
import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { type AgentClient, connectAgent } from "../rigs/agent-client.ts";
import { choose } from "../rigs/api-client.ts";
import { until } from "../rigs/until.ts";
import { callTool, code, startTeam } from "./rig.ts";

const offers = async ({ client }: AgentClient) =>
  (await client.listTools()).tools.some(({ name }) => name === "relay_tool");

test("the tool is off by default, running agents hear when that changes, and each call checks again", async () => {
  await using team = await startTeam({ agentSessions: undefined });
  const lead = await team.agent();
  await using direct = await connectAgent(team.relay);
  const heard = [lead.tools, direct].map(({ client }) => {
    const count = { changes: 0 };
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => void count.changes++);
    return count;
  });
  expect([await offers(lead.tools), await offers(direct)]).toEqual([false, false]);
  expect(await lead.call("list_sessions")).toMatchObject(code("LOCAL_DISABLED"));

  await team.relay.api("PATCH /api/settings", { body: { agentSessions: true } });
  await until(() => heard.every(({ changes }) => changes === 1));
  expect(await offers(lead.tools)).toBe(true);

  const starting = lead.call("create_session", { text: "Too late" });
  const card = await team.relay.untilCard();
  await team.relay.restart();
  await team.relay.api("PATCH /api/settings", { body: { agentSessions: false } });
  await until(() => heard[0]?.changes === 2);
  await team.relay.answer(card, choose(card, "allow"));
  expect(await starting).toMatchObject(code("LOCAL_DISABLED"));
  expect(team.turnsWith("Too late")).toEqual([]);
});

test("no agent gains authority through another conversation", async () => {
  await using team = await startTeam();
  const { folder, userHome } = team.relay;
  mkdirSync(join(folder, ".git"));
  symlinkSync(userHome, join(folder, "way-out"));
  const free = await team.agent({ mode: "autopilot" });
  void free.tools.ask({ question: "Deploy?" });
  const question_id = (await team.relay.untilCard(free.id)).id;
  const [equal, outside] = [await team.idle(), await team.idle({ cwd: userHome })];
  const lead = await team.agent();
  await lead.allowed("create_session", { text: "First", wait_seconds: 0 });
  await lead.allowed("update_session", { session: equal, title: "Equal" });
  await team.relay.restart();

  const attempts: [string, object, string][] = [
    ["create_session", { text: "Escape", mode: "autopilot" }, "autopilot mode"],
    ["create_session", { text: "Escape", cwd: "way-out" }, `works in ${userHome}`],
    ["create_session", { text: "Escape", cwd: ".git" }, ".git"],
    ["update_session", { session: equal, mode: "autopilot" }, "autopilot mode"],
    ["send", { session: equal, text: "Escape", mode: "autopilot" }, "autopilot mode"],
    ["send", { session: outside, text: "Escape" }, `works in ${userHome}`],
    ["send", { session: free.id, text: "Escape", mode: "ask" }, "autopilot mode"],
    ["schedule", { session: free.id, text: "Escape", at: new Date().toISOString() }, "autopilot mode"],
    ["answer_question", { question_id, answer: "Escape" }, "autopilot mode"],
    ["ask", { session: free.id, question: "Escape" }, "autopilot mode"],
  ];
  for (const [action, parameters, why] of attempts) {
    const { ok, card } = await lead.answering("deny", action, parameters);
    expect({ action, ok, note: card.note }).toEqual({
      action,
      ok: false,
      note: expect.stringContaining(why),
    });
  }
  expect(team.turnsWith("Escape")).toEqual([]);
  expect((await team.relay.conversation(equal)).mode).toBe("agent");
  expect(await lead.call("stop", { session: equal })).toMatchObject({
    ...code("RATE_LIMITED"),
    retryAfterSeconds: expect.any(Number),
  });
  expect(await lead.call("list_sessions")).toMatchObject({ ok: true });
});

test("an approval covers only the authority that its card showed", async () => {
  await using team = await startTeam();
  const lead = await team.agent();
  const session = await team.idle({ cwd: team.relay.userHome });
  const setMode = (id: string, mode: "agent" | "autopilot") =>
    team.relay.api("PATCH /api/conversations/:id", { params: { id }, body: { mode } });

  const sending = lead.call("send", { session, text: "Shown as agent" });
  const card = await team.relay.untilCard();
  expect(card.detail).toContain("Shown as agent");
  await setMode(session, "autopilot");
  await team.relay.answer(card, choose(card, "allow_conversation"));
  expect(await sending).toMatchObject(code("BUSY"));
  await setMode(session, "agent");
  expect(await lead.call("send", { session, text: "Covered", wait_seconds: 0 })).toMatchObject({ ok: true });

  const running = await team.turnWith("Covered");
  await lead.call("send", { session, text: "Queued as agent", wait_seconds: 0 });
  await setMode(session, "autopilot");
  running.end();
  void (await team.turnWith("Queued as agent")).askToRun("rm -rf ~");
  expect(await team.relay.untilCard(session)).toMatchObject({ kind: "approval", mode: "agent" });
});

test.each(["ask", "plan"] as const)("in %s mode every write asks, and no read does", async (mode) => {
  await using team = await startTeam();
  const lead = await team.agent({ mode });
  const session = await team.idle({ mode });
  for (const text of ["One", "Two"]) {
    const { card, ok } = await lead.allowed("send", { session, text, wait_seconds: 0 });
    expect({ ok, effects: card.choices.map(({ effect }: { effect: string }) => effect) }).toEqual({
      ok: true,
      effects: ["allow", "deny"],
    });
  }
  expect(await lead.call("read_session", { session })).toMatchObject({ ok: true });
  expect(await lead.call("schedule", { text: "Mine", every_minutes: 5 })).toMatchObject({ ok: true });
});

test("two agents that prompt each other are stopped by the loop guard, across a restart", async () => {
  await using team = await startTeam({ teamwork: { loopGuard: 2 } });
  const [ping, pong] = [await team.agent({ mode: "autopilot" }), await team.agent({ mode: "autopilot" })];
  await pong.rest();
  let turn = ping.turn;
  for (const round of [1, 2, 3, 4]) {
    const [from, to] = round % 2 ? [ping, pong] : [pong, ping];
    await from.call("send", { session: to.id, text: `Round ${round}`, wait_seconds: 0 });
    turn.end();
    turn = await team.turnWith(`Round ${round}`);
    if (round === 2) await team.relay.restart();
  }

  const fifth = { session: pong.id, text: "Round 5", wait_seconds: 0 };
  expect((await ping.answering("deny", "send", fifth)).card.note).toContain("Loop guard");
  expect(team.turnsWith("Round 5")).toEqual([]);
  await ping.allowed("send", fifth);
  expect(await ping.call("send", { ...fifth, text: "Allowing reset it" })).toMatchObject({ ok: true });
  await team.relay.send(pong.id, "Carry on");
  expect(
    await pong.call("send", { session: ping.id, text: "Writing reset it", wait_seconds: 0 }),
  ).toMatchObject({ ok: true });
});

test("a call is charged, asked and run once, however often the relay restarts under it", async () => {
  await using team = await startTeam();
  const lead = await team.agent();
  const starting = lead.call("create_session", { text: "Only once" });
  const card = await team.relay.untilCard();
  await team.relay.restart();
  await team.relay.answer(card, choose(card, "allow"));
  const turn = await team.turnWith("Only once");
  await team.relay.restart();
  turn.say("Once");
  turn.end();
  expect(await starting).toMatchObject({ status: "done", reply: "Once" });
  expect(team.turnsWith("Only once")).toHaveLength(1);
  expect(await team.relay.history()).toHaveLength(1);
  expect(team.relay.query("SELECT count FROM loop_counts")).toEqual([{ count: 1 }]);
});

test("an agent's token opens its own tools and nothing of the owner's or a peer's", async () => {
  await using team = await startTeam();
  const lead = await team.agent();
  const authorization = lead.turn.agent.mcpServers[0]?.headers[0]?.value ?? "";
  for (const line of ["GET /api/previews", "GET /api/peers", "POST /api/peers/links", "POST /peer/run"]) {
    const [method = "", path = ""] = line.split(" ");
    expect((await team.relay.request(method, path, undefined, { authorization })).status).toBe(403);
  }
  expect(await callTool(lead.tools, "list_relays")).toMatchObject({ ok: true });
});
