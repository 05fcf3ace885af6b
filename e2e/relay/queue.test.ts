// Nothing that waits in the queue runs against the owner's wish, and an agent's own work is a turn.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import { signInDevice } from "../rigs/device.ts";
import { type PuppetRelay, startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

let rig: PuppetRelay;
beforeAll(async () => {
  rig = await startPuppetRelay({ steers: true });
});
afterAll(() => rig.close());

const call = (method: string, id: string, path: string, body?: object) =>
  rig.relay.request(method, `/api/conversations/${id}${path}`, body && { id: crypto.randomUUID(), ...body });

const statuses = async (id: string) =>
  (await rig.relay.items(id)).flatMap((item) => (item.kind === "user" ? `${item.text}: ${item.status}` : []));

const RUNNING = { sessionUpdate: "tool_call", toolCallId: "a", title: "make", status: "in_progress" };
const DONE = { sessionUpdate: "tool_call_update", toolCallId: "a", status: "completed" };

test("a steer can be withdrawn until the agent has it", async () => {
  const { relay, begin, texts } = rig;
  const { id, turn } = await begin();
  turn.update(RUNNING);
  await until(async () => (await texts(id, "tool")).length > 0);
  const regretted = await relay.send(id, "Delete the readme", { delivery: "steer" });
  const kept = await relay.send(id, "Keep it", { delivery: "steer" });
  expect((await call("DELETE", id, `/messages/${regretted.id}`)).status).toBe(200);
  turn.update(DONE);
  await until(() => turn.steers.length > 0);
  expect(turn.steers).toEqual([expect.stringContaining("Keep it")]);
  expect((await call("DELETE", id, `/messages/${kept.id}`)).status).toBe(409);
  expect(await statuses(id)).toEqual(["Go: sent", "Delete the readme: cancelled", "Keep it: steered"]);
});

test("a Stop that holds keeps the queue across a restart, and a new message goes alone", async () => {
  const { relay, begin, puppet } = rig;
  const { id } = await begin();
  await relay.send(id, "Deploy");
  await call("POST", id, "/stop", { hold: true });
  await relay.untilState(id, "idle");
  await relay.restart();
  await relay.send(id, "Only look");
  const second = await puppet.nextTurn();
  expect(second.text).toBe("Only look");
  second.end();
  expect((await relay.untilState(id, "idle")).hold).toBe("stopped");

  await call("POST", id, "/resume", {});
  expect((await puppet.nextTurn()).text).toBe("Deploy");
  const { id: messageId } = await relay.send(id, "And again");
  await call("POST", id, "/stop", { hold: true });
  await call("DELETE", id, `/messages/${messageId}`);
  expect((await relay.untilState(id, "idle")).hold).toBeUndefined();
});

test("it holds steers too, in their order, and says which of the owner's words the agent never got", async () => {
  const { relay, begin, puppet, texts } = rig;
  const { id, turn } = await begin();
  const asked = turn.askToRun("make");
  const card = await relay.untilCard(id);
  await relay.answer(card, { ...choose(card, "allow"), text: "Then the changelog" });
  await asked;
  for (const text of ["One", "Two"]) await relay.send(id, text, { delivery: "steer" });
  await until(() => relay.query("SELECT 1 FROM prompts WHERE state = 'steering'").length > 0);
  await call("POST", id, "/stop", { hold: true });
  expect((await relay.untilState(id, "idle")).hold).toBe("stopped");
  expect(await statuses(id)).toEqual(["Go: sent", "One: queued", "Two: queued"]);
  expect(await texts(id, "notice")).toContainEqual(
    expect.stringMatching(/what you wrote: Then the changelog$/),
  );
  await call("POST", id, "/resume", {});
  expect((await puppet.nextTurn()).text).toBe("One");
  await relay.api("DELETE /api/conversations/:id", { params: { id } });
});

/** A device whose commands say that it has seen nothing from here on. */
async function goOffline(id: string) {
  const device = await signInDevice(rig.relay);
  const [{ seen }] = rig.relay.query("SELECT max(cursor) AS seen FROM events");
  return (method: string, path: string, body: object) =>
    device.request(method, path.startsWith("/api") ? path : `/api/conversations/${id}${path}`, {
      id: crypto.randomUUID(),
      seen,
      ...body,
    });
}

test("one that comes late stops what it would have held, and nothing that was asked for since", async () => {
  const { relay, begin, puppet, texts } = rig;
  const { id, turn } = await begin();
  const turnId = (await relay.conversation(id)).turn?.id;
  for (const text of ["Deploy", "Announce"]) await relay.send(id, text);
  const late = await goOffline(id);
  turn.end();
  await puppet.nextTurn();
  expect((await call("POST", id, "/stop", { turnId })).body.stopping).toBe(false);
  expect((await late("POST", "/stop", { turnId, hold: true })).body.stopping).toBe(true);
  expect((await relay.untilState(id, "idle")).hold).toBe("stopped");

  await call("POST", id, "/resume", {});
  await puppet.nextTurn();
  for (const wish of [{ turnId }, { tasks: true }])
    expect((await late("POST", "/stop", { ...wish, hold: true })).body.stopping).toBe(false);
  expect((await texts(id, "notice")).at(-1)).toContain("It stopped nothing");
});

test("a late choice of mode may narrow what another device chose since, and never widen it", async () => {
  const { relay, begin } = rig;
  const { id, turn } = await begin("Plan it", { mode: "plan" });
  turn.say("First this, then that");
  turn.end();
  const plan = await relay.untilCard(id);
  const late = await goOffline(id);
  const chosen = async (mode: string) => (await late("PATCH", "", { mode })).status;
  expect([await chosen("ask"), await chosen("autopilot")]).toEqual([200, 200]);

  await call("PATCH", id, "", { mode: "plan" });
  expect([await chosen("ask"), await chosen("autopilot")]).toEqual([200, 409]);
  expect((await late("POST", `/api/cards/${plan.id}/answer`, choose(plan, "autopilot"))).status).toBe(409);
  expect(await relay.conversation(id)).toMatchObject({ mode: "ask", openCards: 1 });
});

test("leaving autopilot counts for the running turn and for what is queued", async () => {
  const { relay, begin, puppet } = rig;
  const { id, turn } = await begin("Go", { mode: "autopilot" });
  await relay.send(id, "Later", { mode: "autopilot" });
  await call("PATCH", id, "", { mode: "agent" });
  await until(() => relay.query("SELECT 1 FROM worker_commands").length === 0);
  for (const next of [async () => turn, puppet.nextTurn]) {
    const running = await next();
    const asked = running.askToRun("make");
    const card = await relay.untilCard(id);
    await relay.answer(card, choose(card, "deny"));
    expect(await asked).toBe("deny");
    running.end();
  }
});

test("a steer that still waits when the mode narrows gets a turn in that mode", async () => {
  const { relay, begin, puppet, texts } = rig;
  const { id, turn } = await begin();
  turn.update(RUNNING);
  await until(async () => (await texts(id, "tool")).length > 0);
  await relay.send(id, "Tidy up", { delivery: "steer" });
  await call("PATCH", id, "", { mode: "ask" });
  await until(() => relay.query("SELECT 1 FROM worker_commands").length === 0);
  turn.update(DONE);
  turn.end();
  expect((await puppet.nextTurn()).text).toMatch(/^Tidy up\n\[Ask mode/);
  expect(turn.steers).toEqual([]);
});

test("a message runs no freer than the mode that its sender saw, and is resent only once", async () => {
  const { relay, begin, puppet } = rig;
  const { id, turn } = await begin("Go", { mode: "autopilot" });
  turn.update(RUNNING);
  await until(async () => (await rig.texts(id, "tool")).length > 0);
  const { id: resends } = await relay.send(id, "Tidy up", { delivery: "steer" });
  await relay.stop(id);
  await relay.untilState(id, "idle");
  await relay.send(id, "Tidy up", { resends, shownMode: "ask" });
  expect((await puppet.nextTurn()).text).toContain("[Ask mode");
  expect((await call("POST", id, "/messages", { text: "Tidy up", resends })).status).toBe(409);
});

test("a missing folder holds every message until the conversation is moved", async () => {
  const { relay, puppet } = rig;
  const cwd = join(relay.userHome, "shop");
  mkdirSync(cwd);
  const { id } = await relay.createConversation("puppet", { cwd });
  renameSync(cwd, `${cwd}-2`);
  for (const text of ["One", "Two", "Three"]) await relay.send(id, text);
  expect(await relay.conversation(id)).toMatchObject({ state: "failed", hold: "folder_missing" });
  expect(await statuses(id)).toEqual(["One: queued", "Two: queued", "Three: queued"]);
  expect(await rig.texts(id, "notice")).toEqual([expect.stringContaining("does not exist")]);

  expect((await call("PATCH", id, "", { folder: `${cwd}-2` })).status).toBe(422);
  expect((await call("PATCH", id, "", { cwd: `${cwd}-2` })).body.cwd).toBe(`${cwd}-2`);
  const first = await puppet.nextTurn();
  expect((await call("PATCH", id, "", { cwd: relay.folder })).status).toBe(409);
  for (const text of ["Two", "Three"]) {
    puppet.turns.at(-1)?.end();
    expect((await puppet.nextTurn()).text).toBe(text);
  }
  expect(first.text).toBe("One");
});

test("a turn that fails before the agent does anything holds what was queued behind it", async () => {
  const { relay, begin, puppet } = rig;
  const { id, turn } = await begin();
  await relay.send(id, "Deploy");
  turn.fail(-32000, "Authentication required");
  expect((await relay.untilState(id, "failed")).hold).toBe("failed");
  expect(await statuses(id)).toEqual(["Go: sent", "Deploy: queued"]);

  await relay.send(id, "Only look", { passesHold: true });
  const alone = await puppet.nextTurn();
  expect(alone.text).toBe("Only look");
  alone.end();
  expect((await relay.untilState(id, "idle")).hold).toBe("failed");

  // Its sender does not know of the hold, and counts on the order.
  await relay.send(id, "Announce");
  for (const text of ["Deploy", "Announce"]) {
    const next = await puppet.nextTurn();
    expect(next.text).toBe(text);
    next.end();
  }
});

test("any agent's output between turns is a turn, which follows the present mode and which Stop ends", async () => {
  const { relay, begin, puppet } = rig;
  const { id, turn } = await begin("Go", { mode: "autopilot" });
  turn.end();
  await relay.untilState(id, "idle");
  await call("PATCH", id, "", { mode: "agent" });
  await until(() => relay.query("SELECT 1 FROM worker_commands").length === 0);

  turn.update(RUNNING);
  expect(await relay.untilState(id, "working")).toMatchObject({ canSteer: false, turn: { mode: "agent" } });
  const asked = turn.askToRun("make");
  await relay.untilCard(id);
  await relay.send(id, "Next");
  await relay.stop(id);
  expect(await asked).toBe("cancelled");
  expect((await puppet.nextTurn()).text).toBe("Next");
  expect(await rig.texts(id, "notice")).toEqual(["Puppet went on by itself.", "Stopped."]);
});

test("such a turn ends once the agent has fallen quiet, with its reply as the news", async () => {
  const { relay, begin } = rig;
  const { id, turn } = await begin();
  turn.end();
  await relay.untilState(id, "idle");
  turn.say("The build passed");
  await relay.untilState(id, "working");
  expect((await relay.untilState(id, "idle")).unread).toBe(true);
  const ended = relay.query<{ summary: string }>(
    "SELECT body ->> 'summary' AS summary FROM events WHERE conversation_id = ? AND body ->> 'type' = 'turn_ended'",
    id,
  );
  expect(ended.at(-1)?.summary).toBe("The build passed");
});
