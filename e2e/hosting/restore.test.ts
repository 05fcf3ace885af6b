import { afterAll, beforeAll, expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readEverything } from "../formats/reading.ts";
import { choose, createApiClient } from "../rigs/api-client.ts";
import { restoreBuild } from "../rigs/builds.ts";
import { signInDevice } from "../rigs/device.ts";
import { isAlive } from "../rigs/puppet-relay.ts";
import { createScratch } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { startTeam, type Team } from "../teamwork/rig.ts";

const RELEASED = join(import.meta.dirname, "..", "formats", "format-6");

let team: Team;
let past: Awaited<ReturnType<typeof backUpAndGoOn>>;
const cursors: number[] = [];

beforeAll(async () => {
  team = await startTeam({ previews: { enabled: true, port: 0 } });
  past = await backUpAndGoOn();
});
afterAll(() => team.close());

const database = (): string => join(team.relay.home, "beckon.db");
const latestCursor = (): number => team.relay.query("SELECT max(cursor) AS at FROM events")[0].at;

/** Makes copies while much is waiting, and then runs, answers or revokes all of that. */
async function backUpAndGoOn() {
  const { relay } = team;
  const [phone, lost] = [await signInDevice(relay, "Phone"), await signInDevice(relay, "Lost phone")];
  const token = await relay.createToken("owner", "Leaked");
  await relay.api("POST /api/links");
  relay.query("INSERT INTO peers (id, name, url, key) VALUES ('box', 'box', 'http://127.0.0.1:1', 'key')");
  relay.query("INSERT INTO trusted_projects VALUES ('shop', '/srv/shop', 0)");
  await relay.addRule("kept *");
  const rules = [await relay.addRule("removed *"), await relay.addRule("denied *", "deny")];
  await relay.setCommands("reviewer", relay.userHome);
  const lead = await team.agent();
  lead.turn.update({ sessionUpdate: "tool_call", toolCallId: "1", title: "make", status: "in_progress" });
  const allowed = lead.turn.askToRun("make");
  const approval = await relay.untilCard();
  await relay.answer(approval, choose(approval, "allow_conversation"));
  await allowed;
  const body = { id: crypto.randomUUID(), conversationId: lead.id, dir: relay.folder, label: "Site" };
  const preview = await relay.api("POST /api/previews", { body });
  await lead.call("schedule", { text: "Tidy up", every_minutes: 60 });
  await lead.call("schedule", { text: "Cancelled later", every_minutes: 60 });
  await lead.allowed("subscribe", { sessions: [await team.idle()], events: ["relay_restarted"] });
  const asking = lead.tools.ask({ question: "Which?" });
  const card = await relay.untilCard();
  await relay.send(lead.id, "Deploy");
  const free = { params: { id: await team.idle({ title: "Free", mode: "autopilot" }) } };

  await relay.kill("SIGTERM");
  const plainCopy = join(relay.root, "plain.db");
  copyFileSync(database(), plainCopy);
  const backup = (await relay.run("backup")).stdout.trim();
  await relay.start();

  await relay.api("PATCH /api/conversations/:id", { ...free, body: { mode: "agent" } });
  await relay.addRule("kept later *", "deny");
  await relay.setCommands("ask", relay.userHome);
  await relay.answer(card, { text: "This" });
  await asking;
  lead.turn.end();
  const deploy = await team.turnWith("Deploy");
  const upload = crypto.randomUUID();
  await relay.request("PUT", `/api/conversations/${lead.id}/uploads/${upload}?name=later.txt`, "Later");
  const [{ id: schedule }] = relay.query("SELECT id FROM schedules WHERE text = 'Cancelled later'");
  const revoked = relay.query("SELECT id, role FROM credentials WHERE name IN ('Lost phone', 'Leaked')");
  for (const path of [
    ...revoked.map(({ id, role }) => `/api/${role === "device" ? "devices" : "tokens"}/${id}`),
    ...(await relay.api("GET /api/grants")).grants.map(({ id }) => `/api/grants/${id}`),
    `/api/previews/${preview.id}`,
    `/api/schedules/${schedule}`,
    ...rules.map(({ id }) => `/api/rules/${id}`),
    "/api/peers/box",
    "/api/trusted-projects/shop",
  ]) {
    expect([path, (await relay.request("DELETE", path)).status]).toEqual([path, 200]);
  }
  const uploaded = join(relay.home, "uploads", lead.id, upload, "later.txt");
  return {
    id: lead.id,
    phone,
    lost,
    token,
    plainCopy,
    backup,
    deploy,
    uploaded,
    turns: team.puppet.turns.length,
  };
}

function copyByHand(copy: string): string {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(database() + suffix, { force: true });
  copyFileSync(copy, database());
  return "";
}

test.each([
  ["a plain copy, put back by hand", () => copyByHand(past.plainCopy)],
  ["the same copy again", () => copyByHand(past.plainCopy)],
  ["a backup, copied over a database that left its log", () => copyFileSync(past.backup, database()) ?? ""],
  ["a backup, with beckon restore", async () => (await team.relay.run("restore", past.backup)).stdout],
])("%s: nothing old runs, and what was revoked stays out", async (_, restore) => {
  const { relay } = team;
  cursors.push(latestCursor());
  await relay.kill();
  const printed = await restore();
  await relay.start();

  const said = printed + relay.output().stderr;
  for (const words of [
    "restored from a copy",
    'Held until you let them go on: "Lead"',
    '"Lost phone", "Leaked"',
    'from Autopilot to Agent mode: "Free"',
  ])
    expect(said).toContain(words);
  const status = async (answer: Promise<{ status: number }>) => (await answer).status;
  expect([
    await status(past.phone.request("GET", "/api/cards")),
    await status(past.lost.request("GET", "/api/cards")),
    await status(relay.request("GET", "/api/cards", undefined, { authorization: `Bearer ${past.token}` })),
  ]).toEqual([200, 401, 401]);
  expect(relay.query("SELECT 1 FROM sign_in_links UNION SELECT 1 FROM trusted_projects")).toEqual([]);
  expect(await readEverything(relay)).toMatchObject({ cards: [], grants: [], peers: [], previews: [] });
  expect(relay.query("SELECT 1 FROM conversations WHERE mode = 'autopilot'")).toEqual([]);
  expect((await relay.rules()).map(({ pattern }) => pattern)).toEqual(["denied *", "kept later *", "kept *"]);
  expect(relay.query("SELECT 1 FROM projects WHERE commands != 'ask' OR mode = 'autopilot'")).toEqual([]);
  expect(relay.query("SELECT text FROM schedules")).toEqual([{ text: "Tidy up" }]);
  expect(await relay.items(past.id)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ text: "Deploy", status: "queued" }),
      expect.objectContaining({ tool: expect.objectContaining({ title: "make", status: "unknown" }) }),
      expect.objectContaining({ text: expect.stringContaining("the copy was made during this turn") }),
      expect.objectContaining({
        kind: "notice",
        text: expect.stringMatching(/restored from a copy.*Cancelled later.*Watches ended/),
      }),
    ]),
  );
  expect([relay.workers(), isAlive(past.deploy.agent.pid)]).toEqual([[], false]);
  expect(existsSync(past.uploaded)).toBe(true);
  const [{ first }] = relay.query(
    "SELECT min(cursor) AS first FROM events WHERE instr(body, 'was restored')",
  );
  expect(first).toBeGreaterThan(Math.max(...cursors));
});

test("a restart is no restore, and a restore that cannot be done changes nothing", async () => {
  const { relay } = team;
  const refusal = async (file: string) => (await relay.run("restore", file)).stderr;
  expect(await refusal(past.backup)).toContain("Run `beckon stop` first");
  await relay.kill();
  const half = join(relay.root, "half.db");
  writeFileSync(half, readFileSync(past.backup).subarray(0, 50_000));
  expect(await refusal(half)).toMatch(/half\.db is damaged.*Nothing was changed/);
  await relay.start();
  expect(relay.output().stderr).not.toContain("restored");
  expect([team.turnsWith("Deploy").length, team.puppet.turns.length]).toEqual([1, past.turns]);
});

test("a copy made just after a restore gets new cursors each time, and no schedule that was told to ask since", async () => {
  const { relay } = team;
  const backup = (await relay.run("backup")).stdout.trim();
  await relay.api("PATCH /api/conversations/:id", { params: { id: past.id }, body: { mode: "plan" } });
  for (const _ of [1, 2]) {
    const before = latestCursor();
    await relay.kill();
    await relay.run("restore", backup);
    await relay.start();
    const [{ first }] = relay.query(
      "SELECT max(cursor) AS first FROM events WHERE instr(body, 'was restored')",
    );
    expect(first - before).toBeGreaterThan(1000);
    expect(relay.query("SELECT 1 FROM schedules")).toEqual([]);
  }
});

test("a full backup moves to another machine, which keeps what it had and lets nobody in", async () => {
  const folder = (await team.relay.run("backup", "--all", `${team.relay.root}/`)).stdout.trim();
  await using other = createScratch({ config: { name: "theirs" } });
  restoreBuild(other.home);
  copyFileSync(join(RELEASED, "beckon.db"), join(other.home, "beckon.db"));
  const { stdout } = await other.run("restore", folder);
  expect(stdout).toMatch(/Signed out or revoked: .*"Phone".*--keep-access/s);
  expect(other.query("SELECT * FROM credentials")).toEqual([]);
  expect(other.query("SELECT title FROM conversations")).toContainEqual({ title: "Lead" });
  expect(readFileSync(past.uploaded.replace(team.relay.home, other.home), "utf8")).toBe('"Later"');
  expect(readFileSync(join(other.home, "config.json"), "utf8")).toContain("puppet");
  const kept = /is kept in (.+)/.exec(stdout)?.[1] ?? "";
  expect(stdout).toContain("Written over: beckon.db, config.json.");
  expect(readdirSync(kept).sort()).toEqual(["beckon.db", "config.json"]);

  // What was kept is a backup by the released version.
  await other.run("restore", "--keep-access", kept);
  const { output } = other.spawn(["start"]);
  const url = await until(() => /listening on (\S+)/.exec(output.stdout)?.[1], output);
  const token = (await other.run("token", "create", "--role", "owner", "--name", "Reader")).stdout.trim();
  const { grants, devices, peers, hits } = await Bun.file(join(RELEASED, "expected.json")).json();
  expect(await readEverything(createApiClient(url, token, other.folder))).toMatchObject({
    grants,
    devices,
    peers,
    hits,
    cards: [],
  });
});
