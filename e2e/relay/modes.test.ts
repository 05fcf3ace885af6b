// Changing the mode during a turn.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { startTeam } from "../teamwork/rig.ts";

const editOf = (path) => ({ kind: "edit", content: [{ type: "diff", path, oldText: null, newText: "new" }] });

test("the owner's freer mode settles the open approvals that it passes, and leaves questions open", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  await relay.addRule("bun test *");
  const { id, turn } = await rig.begin("Go", { mode: "ask" });
  const asked = [turn.askPermission(editOf(join(relay.folder, "a.ts"))), turn.askToRun("bun test")];
  const deploying = turn.askToRun("make deploy");
  const tools = await turn.tools();
  const question = tools.ask({ question: "Which?" });
  await until(async () => (await relay.cards()).length === 4);

  await relay.setMode(id, "agent");
  expect(await Promise.all(asked)).toEqual(["allow", "allow"]);
  expect(await relay.cards()).toHaveLength(2);
  const left = (await relay.cards()).find(({ kind }) => kind === "approval");
  expect([left.mode, left.choices.at(-2).rule]).toEqual(["agent", "make deploy"]);
  expect((await relay.setMode(id, "autopilot")).turn.mode).toBe("autopilot");
  expect([await deploying, await turn.askToRun("make more")]).toEqual(["allow", "allow"]);
  expect((await relay.history())[0]).toMatchObject({
    answer: "Allowed in autopilot mode",
    answeredBy: "Test script",
  });
  await relay.answer(await relay.untilCard(), { text: "That" });
  await question;
  await tools.close();
});

test("a stricter mode holds at once, and plan mode refuses what was waiting and ends in a plan", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin("Go", { mode: "autopilot" });
  expect((await relay.setMode(id, "ask")).turn.mode).toBe("ask");
  await until(() => relay.query("SELECT 1 FROM worker_commands").length === 0);
  const editing = turn.askPermission(editOf(join(relay.folder, "a.ts")));
  await relay.untilCard();

  await relay.setMode(id, "plan");
  expect(await editing).toBe("deny");
  const planning = await rig.puppet.nextTurn();
  expect(planning.text).toContain("nothing may change in plan mode");
  planning.say("1. Edit a.ts");
  planning.end();
  expect(await relay.untilCard()).toMatchObject({ kind: "plan", detail: "1. Edit a.ts" });
});

test("leaving plan mode in mid-turn tells the model, and the turn ends in no plan", async () => {
  await using rig = await startPuppetRelay({ steers: true });
  const { id, turn } = await rig.begin("Go", { mode: "plan" });
  await rig.relay.setMode(id, "autopilot");
  await until(() => turn.steers.join().includes("ended plan mode"));
  expect(await turn.askToRun("make")).toBe("allow");
  turn.say("Done");
  turn.end();
  await rig.relay.untilState(id, "idle");
});

test("an agent can make a running turn stricter but not freer, and sets no project's default", async () => {
  await using team = await startTeam();
  const { relay } = team;
  const lead = await team.agent({ mode: "autopilot" });
  const other = await team.agent({ mode: "agent" });
  const defaultMode = async () =>
    (await relay.api("GET /api/project", { query: { project: relay.folder } })).mode;
  const asked = other.turn.askToRun("make deploy");
  const card = await relay.untilCard(other.id);

  const update = lead.call("update_session", { session: other.id, mode: "autopilot" });
  const consent = await relay.untilCard(lead.id);
  await relay.answer(consent, choose(consent, "allow"));
  await update;
  expect(await relay.conversation(other.id)).toMatchObject({
    mode: "autopilot",
    turn: { mode: "agent" },
    openCards: 1,
  });
  await relay.answer(card, choose(card, "deny"));
  expect(await asked).toBe("deny");
  void other.turn.askToRun("make again");
  expect((await relay.untilCard(other.id)).detail).toBe("make again");

  await lead.call("update_session", { session: other.id, mode: "ask" });
  expect([(await relay.conversation(other.id)).turn.mode, await defaultMode()]).toEqual(["ask", "agent"]);
  await relay.setMode(other.id, "plan");
  expect(await defaultMode()).toBe("plan");
  expect((await relay.createConversation("puppet")).mode).toBe("agent");
});

test("a write to another session that only the mode held back goes on when the mode changes", async () => {
  await using team = await startTeam();
  const lead = await team.agent({ mode: "ask" });
  const session = await team.idle({ mode: "ask" });
  const sending = lead.call("send", { session, text: "Count the goats", wait_seconds: 0 });
  await team.relay.untilCard(lead.id);
  await team.relay.setMode(lead.id, "agent");
  await sending;
  await team.turnWith("Count the goats");
});

test("going into plan mode and out again says nothing that is no longer true, and makes no plan of a report", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const planning = await rig.begin("Go", { mode: "plan" });
  const working = await rig.begin("Go");
  for (const mode of ["agent", "plan"]) await relay.setMode(planning.id, mode);
  await relay.setMode(working.id, "plan");
  await until(() => relay.query("SELECT 1 FROM worker_commands").length === 0);
  for (const { turn } of [planning, working]) {
    turn.say("Words");
    turn.end();
  }
  await relay.untilState(working.id, "idle");
  expect((await relay.untilCard(planning.id)).kind).toBe("plan");
  expect(rig.puppet.turns).toHaveLength(2);
});

test("directing a session in a project with rules of its own takes a card, though it lies in the agent's folder", async () => {
  await using team = await startTeam();
  const { relay } = team;
  const lead = await team.agent({ cwd: relay.userHome });
  const session = await team.idle();
  await relay.addRule("make *");
  const sending = lead.call("send", { session, text: "Run make", wait_seconds: 0 });
  const card = await relay.untilCard(lead.id);
  expect(card.note).toContain("has what you allow in project");
  await relay.answer(card, choose(card, "allow"));
  await sending;
});
