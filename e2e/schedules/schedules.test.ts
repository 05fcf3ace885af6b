// One relay, whose clock the tests set. They run in order, and time only moves forward.
import { afterAll, afterEach, expect, test } from "bun:test";
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sectionOf } from "../../shared/conversations/sections.ts";
import type { ScheduleSummary } from "../../shared/features/schedules.ts";
import { makeRepository } from "../jobs/rig.ts";
import { signInDevice } from "../rigs/device.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { startPushService } from "../rigs/push-service.ts";
import { BECKON, ROOT, startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { code, pair, startTeam, teamOf } from "../teamwork/rig.ts";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const timeZone = "Europe/Berlin";
const YEAR = new Date().getFullYear() + 1;
/** Midnight UTC of the Sunday on which Berlin's clocks change, at 01:00 UTC. */
const changeIn = (month: number): number =>
  Date.UTC(YEAR, month - 1, 31 - new Date(Date.UTC(YEAR, month - 1, 31)).getUTCDay());
const [SPRING, AUTUMN] = [changeIn(3), changeIn(10)];
const iso = (time: number): string => new Date(time).toISOString();

const folder = mkdtempSync(join(tmpdir(), "beckon-clock-"));
const clock = join(folder, "offset");
let now = 0;
function writeClock(time: number): void {
  now = time;
  writeFileSync(`${clock}.new`, String(time - Date.now()));
  renameSync(`${clock}.new`, clock);
}
writeClock(SPRING - 2 * DAY + 12 * HOUR);

const puppet = await createPuppet();
const pushService = startPushService();
const relay = await startRelay({
  command: BECKON.toSpliced(-1, 0, "--preload", join(ROOT, "e2e/soak/jumping-clock.ts")),
  env: { SOAK_CLOCK: clock, TZ: "America/Chicago" },
  config: { providers: puppet.providers, teamwork: { loopGuard: 2 }, name: "box", ...pushService.config },
});
const team = teamOf(relay, puppet);
const shop = makeRepository(relay, "shop");
const device = await signInDevice(relay);
const phone = pushService.subscribe();
const topics = ["finished", "failed"];
await device.request("PUT", "/api/push/subscription", { ...phone.subscription, topics, hideText: false });

afterEach(async () => {
  for (const { id } of await list()) await relay.api("DELETE /api/schedules/:id", { params: { id } });
});
afterAll(async () => {
  await relay.close();
  await puppet.close();
  pushService.stop();
  rmSync(folder, { recursive: true });
});

const list = async (): Promise<ScheduleSummary[]> => (await relay.api("GET /api/schedules")).schedules;
const read = async ({ id }: { id: string }) =>
  (await list()).find((each) => each.id === id) as ScheduleSummary;
const statesOf = async (schedule: { id: string }) => (await read(schedule)).runs.map(({ state }) => state);
const add = (body: object): Promise<ScheduleSummary> =>
  relay.api("POST /api/schedules", { body: { id: crypto.randomUUID(), timeZone, ...body } });
const change = ({ id }: { id: string }, body: object): Promise<ScheduleSummary> =>
  relay.api("PATCH /api/schedules/:id", { params: { id }, body: { id: crypto.randomUUID(), ...body } });
const runNow = ({ id }: { id: string }, commandId: string = crypto.randomUUID()) =>
  relay.request("POST", `/api/schedules/${id}/run`, { id: commandId });
const untilLast = (schedule: { id: string }, state: string) =>
  until(
    async () => (await read(schedule)).runs.slice(0, 1).find((run) => run.state === state),
    `a run that is ${state}`,
  );
const pushed = (words: string) => phone.received.filter(({ text }) => text.includes(words));

/** As when the machine wakes. Alarms look at the clock every 15 seconds, and an edit saves waiting for that. */
async function wakeAt(time: number): Promise<void> {
  writeClock(time);
  const query = { cron: "*/5 * * * *" };
  await until(
    async () => Date.parse((await relay.api("GET /api/schedules/times", { query })).times[0]) > time,
  );
  for (const each of (await list()).slice(0, 1)) await change(each, {});
  await until(async () =>
    (await list()).every(({ nextAt, held }) => held || !(Date.parse(nextAt ?? "") <= time)),
  );
}

async function finish(words: string, index: number, schedule: { id: string }): Promise<void> {
  const turn = await team.turnWith(words, index);
  turn.say(`Result ${index}`);
  turn.end();
  const run = await until(async () =>
    (await read(schedule)).runs.find(({ detail }) => detail === `Result ${index}`),
  );
  await relay.untilState(run.conversationId ?? "", "idle");
}

test("09:00 stays 09:00, and a time that the clocks skip or repeat runs once", async () => {
  const conversationId = await team.idle();
  const nine = await add({ text: "At nine", cron: "0 9 * * *", conversationId });
  expect(nine.nextAt).toBe(iso(SPRING - DAY + 8 * HOUR));
  await wakeAt(SPRING - DAY + 8 * HOUR);
  expect((await team.turnWith("At nine")).text).toStartWith(`[relay schedule ${nine.id}] The owner wrote`);
  await finish("At nine", 0, nine);
  expect((await read(nine)).nextAt).toBe(iso(SPRING + 7 * HOUR));
  expect(sectionOf(await relay.conversation(conversationId), now)).toBe("review");
  await change(nine, { paused: true });

  const night = await add({ text: "At night", cron: "30 2 * * *", conversationId });
  expect(night.nextAt).toBe(iso(SPRING + 1.5 * HOUR));
  await wakeAt(SPRING + 1.5 * HOUR);
  await finish("At night", 0, night);
  expect((await read(night)).nextAt).toBe(iso(SPRING + DAY + 0.5 * HOUR));

  // Seven months of missed times make one run.
  await wakeAt(AUTUMN - HOUR);
  await finish("At night", 1, night);
  await wakeAt(AUTUMN + 0.5 * HOUR);
  await finish("At night", 2, night);
  await wakeAt(AUTUMN + 1.5 * HOUR);
  expect(await statesOf(night)).toEqual(["finished", "finished", "finished"]);
  expect((await read(night)).nextAt).toBe(iso(AUTUMN + DAY + 1.5 * HOUR));

  expect(await change(nine, { paused: false })).toMatchObject({ nextAt: iso(AUTUMN + 8 * HOUR), runs: [{}] });
});

test("a fresh run gets a worktree, never overlaps the last, and is made once across kills", async () => {
  await wakeAt(AUTUMN + 2 * DAY);
  const fresh = { provider: "puppet", cwd: shop, mode: "ask" };
  const hourly = await add({ title: "Triage", text: "Sort the issues", cron: "0 * * * *", fresh });
  await relay.kill();
  writeClock(now + 5 * HOUR);
  await relay.start();
  await relay.restart();
  const turn = await team.turnWith("Sort the issues");
  const { conversationId = "" } = await untilLast(hourly, "working");
  expect(await statesOf(hourly)).toEqual(["working"]);
  const made = await relay.conversation(conversationId);
  expect(made).toMatchObject({ sourceCwd: shop, mode: "ask", startedByAgent: false });
  expect(made.branch).toStartWith("triage-");

  await wakeAt(now + HOUR);
  expect((await untilLast(hourly, "skipped")).detail).toBe("The last run is still working.");
  const asked = turn.askToRun("make");
  const card = await relay.untilCard(conversationId);
  await wakeAt(now + HOUR);
  expect((await read(hourly)).runs[0]?.detail).toBe("The last run is waiting for your answer.");
  expect(await statesOf(hourly)).toEqual(["skipped", "skipped", "waiting"]);
  expect((await runNow(hourly)).body.error.message).toContain("waiting for your answer");
  await relay.answer(card, { choices: ["Allow"] });
  await asked;
  await finish("Sort the issues", 0, hourly);
  expect(sectionOf(await relay.conversation(conversationId), now)).toBe("review");
  await until(() => pushed(conversationId).length === 1, "its push");

  const [{ nextAt }, id] = [await read(hourly), crypto.randomUUID()];
  for (const _ of [1, 2]) expect((await runNow(hourly, id)).status).toBe(200);
  await finish("Sort the issues", 1, hourly);
  const after = await read(hourly);
  expect(after.runs.map(({ state }) => state)).toEqual(["finished", "skipped", "skipped", "finished"]);
  expect(after.nextAt).toBe(nextAt);
  expect((await relay.conversation(after.runs[0]?.conversationId ?? "")).cwd).not.toBe(made.cwd);
});

test("a schedule archives the old runs that the owner is done with, which frees their worktrees", async () => {
  const fresh = { provider: "puppet", cwd: shop };
  const daily = await add({ text: "Daily digest", cron: "0 9 * * *", fresh, paused: true });
  const ids: string[] = [];
  const mark = (id: string, body: object) =>
    relay.api("PATCH /api/conversations/:id", { params: { id }, body });
  const archived = async () =>
    (await Promise.all(ids.map((id) => relay.conversation(id))))
      .filter((each) => each.archived)
      .map(({ id }) => id);
  async function run(): Promise<string> {
    const id = (await runNow(daily)).body.runs[0].conversationId;
    await finish("Daily digest", ids.push(id) - 1, daily);
    return id;
  }

  const [seen, answered, unread] = [await run(), await run(), await run()];
  const { cwd } = await relay.conversation(seen);
  await relay.send(answered, "Tell me more");
  (await team.turnWith("Tell me more")).end();
  await relay.untilState(answered, "idle");
  for (const id of [seen, answered]) await mark(id, { unread: false });
  while (ids.length < 10) await run();
  expect(await archived()).toEqual([]);
  while (ids.length < 13) await run();
  expect(await archived()).toEqual([seen]);
  await until(() => !existsSync(cwd), "its worktree to be put away");

  await mark(seen, { archived: false });
  await mark(unread, { unread: false });
  await run();
  expect(await archived()).toEqual([unread]);
});

test("a run that cannot start says why, and is pushed once", async () => {
  const [archived, deleted] = [await team.idle(), await team.idle()];
  const gone = makeRepository(relay, "gone");
  const places = [
    [{ conversationId: archived }, "is archived"],
    [{ conversationId: deleted }, "was deleted"],
    [{ fresh: { provider: "puppet", cwd: gone } }, gone],
    [{ fresh: { provider: "codex", cwd: shop } }, "Codex"],
  ] as const;
  const made = [];
  for (const [place] of places) made.push(await add({ text: "Doomed", cron: "0 * * * *", ...place }));
  await relay.api("PATCH /api/conversations/:id", { params: { id: archived }, body: { archived: true } });
  await relay.api("DELETE /api/conversations/:id", { params: { id: deleted } });
  rmSync(gone, { recursive: true });
  const conversations = relay.query("SELECT id FROM conversations");

  for (const _ of [1, 2]) await wakeAt(now + HOUR);
  for (const [index, schedule] of made.entries()) {
    const run = { state: "not_started", detail: expect.stringContaining(places[index][1]) };
    expect((await read(schedule)).runs).toMatchObject([run, run]);
  }
  await until(
    () => pushed("It could not start").length >= 4 && relay.query("SELECT 1 FROM pushes").length === 0,
  );
  expect(pushed("It could not start")).toHaveLength(4);
  expect(relay.query("SELECT id FROM conversations")).toEqual(conversations);
  expect((await change(made[1], { conversationId: await team.idle() })).problem).toBeUndefined();
});

test("bad input is refused with its remedy, a repeat changes nothing, and an edit leaves other fields alone", async () => {
  const fresh = { provider: "puppet", cwd: shop };
  const good = { id: crypto.randomUUID(), text: "Tidy", cron: "0 9 * * 1-5", fresh };
  const refused: [object, string][] = [
    [{ cron: "at nine" }, "0 9 * * 1-5"],
    [{ cron: "0 25 * * *" }, '"25" is not an hour'],
    [{ cron: "0 9 * * 5-1" }, '"5-1" is not a weekday'],
    [{ cron: "0 9 30 2 *" }, "never comes"],
    [{ cron: "0,30 9 * * *" }, "60 minutes"],
    [{ cron: "0,58 0,23 * * *", fresh: undefined, conversationId: await team.idle() }, "5 minutes"],
    [{ timeZone: "Mars/Olympus" }, "Europe/Paris"],
    [{ text: "x".repeat(20_001) }, "20000"],
    [{ fresh: undefined }, "Say where"],
    [{ fresh: { ...fresh, cwd: relay.folder } }, "no git repository"],
    [{ fresh: { ...fresh, base: "nowhere" } }, "no branch"],
    [{ fresh: { ...fresh, provider: "nobody" } }, "no provider"],
  ];
  for (const [bad, words] of refused)
    expect((await relay.request("POST", "/api/schedules", { ...good, ...bad })).body.error.message).toContain(
      words,
    );

  for (const _ of [1, 2]) await relay.api("POST /api/schedules", { body: good });
  const first = { id: crypto.randomUUID(), text: "Tidy up", fresh: { model: "small" } };
  await change(good, first);
  await change(good, { text: "Tidy more", fresh: { mode: "plan" } });
  await change(good, first);
  expect(await list()).toMatchObject([
    { text: "Tidy more", timeZone: "America/Chicago", fresh: { ...fresh, model: "small", mode: "plan" } },
  ]);
});

test("an agent's cron is in the owner's zone, here and on a peer, under the loop guard", async () => {
  await using laptop = await startTeam();
  await using _link = await pair(laptop.relay, relay, "prompt");
  const live = await (await signInDevice(laptop.relay)).openLive();
  live.send({ type: "presence", visible: true, idleMs: 0, timeZone: "Asia/Kolkata" });
  await until(() => laptop.relay.query("SELECT 1 FROM meta WHERE key = 'owner_time_zone'").length > 0);
  const lead = await laptop.agent({}, "Use @box");

  const own = await lead.call("schedule", { text: "Mine", cron: "0 9 1 1 *" });
  expect(own).toMatchObject({ tz: "Asia/Kolkata", nextFireAt: expect.stringContaining("-01-01T03:30") });
  expect(await lead.call("schedule", { text: "Often", cron: "* * * * *" })).toMatchObject(
    code("INVALID_INPUT"),
  );
  const owners = { id: crypto.randomUUID(), text: "Owner's", cron: "0 9 1 1 *", conversationId: lead.id };
  await laptop.relay.api("POST /api/schedules", { body: owners });
  expect(await lead.call("unschedule", { schedule_id: owners.id })).toMatchObject(code("FORBIDDEN"));

  const session = await team.idle();
  const far = await lead.allowed("schedule", {
    relay: "box",
    session,
    text: "From afar",
    cron: "30 * * * *",
  });
  const schedule = { id: far.schedule_id };
  expect(await read(schedule)).toMatchObject({
    timeZone: "Asia/Kolkata",
    setBy: expect.stringContaining("agent on"),
  });
  for (const index of [0, 1]) {
    await wakeAt(now + HOUR);
    await finish("From afar", index, schedule);
  }
  expect((await team.turnWith("From afar")).text).toContain("approves nothing");
  await wakeAt(now + HOUR);
  expect((await lead.call("list_schedules", { relay: "box" })).schedules).toMatchObject([{ held: true }]);
  expect(team.turnsWith("From afar")).toHaveLength(2);
  await relay.send(session, "Carry on");
  (await team.turnWith("Carry on")).end();
  await finish("From afar", 2, schedule);

  expect(await lead.call("unschedule", { relay: "box", schedule_id: schedule.id })).toMatchObject({
    ok: true,
  });
  await lead.allowed("schedule", { relay: "box", session, text: "Again", cron: "0 9 * * *" });
  expect(await list()).toHaveLength(1);
  await relay.api("DELETE /api/peers/:id", { params: (await relay.api("GET /api/peers")).peers[0] });
  expect(await list()).toEqual([]);
});

test("a restored backup fires no past time, and keeps a later pause", async () => {
  const daily = await add({
    text: "Before the backup",
    cron: "0 * * * *",
    conversationId: await team.idle(),
  });
  const paused = await add({
    text: "Free",
    cron: "0 9 * * *",
    fresh: { provider: "puppet", cwd: shop, mode: "autopilot" },
  });
  const backup = (await relay.run("backup")).stdout.trim();
  await change(paused, { paused: true });
  await wakeAt(now + HOUR);
  await finish("Before the backup", 0, daily);
  const { nextAt } = await read(daily);

  await relay.kill();
  expect((await relay.run("restore", backup)).code).toBe(0);
  await relay.start();
  expect(await read(daily)).toMatchObject({ nextAt, runs: [] });
  expect((await read(paused)).nextAt).toBeUndefined();
  expect((await read(paused)).fresh?.mode).toBe("agent");
});
