import { afterAll, beforeAll, beforeEach, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endProcessTree } from "../../server/platform/processes/process-tree.ts";
import { openLive } from "../rigs/live-client.ts";
import { createPuppet, type Puppet } from "../rigs/puppet.ts";
import { isAlive, untilGone } from "../rigs/puppet-relay.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { AT_GATE, jobsOf, makeParent, makeRepository, openGate, standInForSsh } from "./rig.ts";

let puppet: Puppet;
let relay: TestRelay;
let jobs: ReturnType<typeof jobsOf>;
let shop: string;

beforeAll(async () => {
  puppet = await createPuppet();
  const env = { ANTHROPIC_API_KEY: "dummy-key", TZ: "Europe/Oslo" };
  relay = await startRelay({ config: { providers: puppet.providers }, env });
  jobs = jobsOf(relay);
  shop = makeRepository(relay, "shop");
});
beforeEach(() => rmSync(join(relay.userHome, "gate"), { force: true }));
afterAll(async () => {
  await relay.close();
  await puppet.close();
});

const folderOf = (id: string): string => join(relay.home, "jobs", id);

/** A job with a child that has left its process group, and the pids of both. */
async function startTree(first = "true") {
  const daemon = `bun -e 'console.log(Bun.spawn(["sleep", "60"], { detached: true }).pid); process.exit()'`;
  const job = await jobs.setUp(shop, `${first}; ${daemon}; echo $$ ready; sleep 60`);
  const { output } = await jobs.printed(job.id, "ready");
  const pids = output.match(/\d+/g).map(Number);
  expect(pids.map(isAlive)).toEqual([true, true]);
  return { ...job, pids };
}

/** A clone that counts its runs, and waits at the gate. */
function countedClone() {
  const runs = join(relay.userHome, `runs-${crypto.randomUUID()}`);
  standInForSsh(relay, `echo run >> ${runs}; echo waiting >&2; ${AT_GATE}`);
  const body = { id: crypto.randomUUID(), parent: makeParent(relay).parent, clone: `desk:${shop}` };
  return { body, runs: (): string => readFileSync(runs, "utf8") };
}

test("a job streams plain text, has the owner's variables but no key and no terminal, and keeps its exit code", async () => {
  using live = await openLive(relay.url, { authorization: `Bearer ${relay.token}` });
  const script = [
    String.raw`printf '\033[31mred\033[0m\r\n10%%\r90%%\r\n'`,
    'echo "$TZ key=$ANTHROPIC_API_KEY home=$BECKON_HOME" >&2',
    "(: < /dev/tty) 2> /dev/null || read password || echo no terminal",
    AT_GATE,
    "echo more; rm ~/gate",
    AT_GATE,
    "exit 3",
  ];
  const { id } = await jobs.setUp(shop, script.join("\n"));
  const output = "red\n90%\nEurope/Oslo key= home=\nno terminal\n";
  expect(await jobs.printed(id, "no terminal")).toMatchObject({ state: "running", output });

  const announced = () => live.events().filter((event) => event.type === "changed" && event.topic === "jobs");
  await live.roundTrip();
  const before = announced().length;
  await jobs.read(id);
  openGate(relay);
  await until(() => announced().length > before && !existsSync(join(relay.userHome, "gate")));
  openGate(relay);
  expect(await jobs.ended(id)).toMatchObject({ state: "failed", exitCode: 3, output: `${output}more\n` });
  expect(await jobs.stop(id)).toMatchObject({ state: "failed" });
});

test("endless output keeps its end, in bounded room", async () => {
  const { id } = await jobs.setUp(shop, "yes 'a line' | head -c 5000000; echo; echo the end");
  const { state, output } = await jobs.ended(id);
  expect([state, output.length, output.slice(-8)]).toEqual(["done", 32_000, "the end\n"]);
  expect(statSync(join(folderOf(id), "output")).size).toBeLessThanOrEqual(512 * 1024);
});

test("a job goes on through a restart, and its end is recorded while no relay runs", async () => {
  const { id } = await jobs.setUp(shop, `echo before; ${AT_GATE}; echo after; exit 7`);
  await jobs.printed(id, "before");
  await relay.restart();
  expect((await jobs.read(id)).state).toBe("running");
  await relay.kill("SIGTERM");
  openGate(relay);
  await untilGone((await jobs.runner(id)).pid);
  await relay.start();
  expect(await jobs.ended(id)).toMatchObject({ state: "failed", exitCode: 7, output: "before\nafter\n" });
});

test("a job runs once, wherever around its start the relay is killed", async () => {
  openGate(relay);
  const moments: ((id: string) => boolean)[] = [
    (id) => existsSync(folderOf(id)),
    (id) => relay.query("SELECT 1 FROM jobs WHERE id = ?", id).length > 0,
    (id) => existsSync(join(folderOf(id), "claim.json")),
  ];
  for (const hasCome of moments) {
    const { body, runs } = countedClone();
    const attempt = Promise.allSettled([jobs.startProject(body)]);
    // The moments lie closer together than `until` looks.
    while (!hasCome(body.id)) await new Promise(setImmediate);
    await relay.restart();
    await attempt;
    await jobs.startProject(body);
    expect([(await jobs.ended(body.id)).state, runs()]).toEqual(["done", "run\n"]);
  }
});

test("Stop ends the whole tree after a restart, even what ignores SIGTERM", async () => {
  const { id, pids } = await startTree("trap '' TERM");
  await relay.restart();
  expect(await jobs.stop(id)).toMatchObject({ state: "stopped" });
  await untilGone(...pids, (await jobs.runner(id)).pid);
});

test("a job whose runner is killed has failed, says why, and leaves no process", async () => {
  const { id, pids } = await startTree();
  process.kill((await jobs.runner(id)).pid, "SIGKILL");
  expect(await jobs.ended(id)).toMatchObject({ state: "failed", cause: expect.stringContaining("killed") });
  await untilGone(...pids);
});

test("after a reboot a job has failed, and is not run again", async () => {
  const { body, runs } = countedClone();
  await jobs.startProject(body);
  await jobs.printed(body.id, "waiting");
  const tree = await jobs.runner(body.id);
  await relay.kill();
  endProcessTree(tree);
  writeFileSync(join(folderOf(body.id), "claim.json"), JSON.stringify({ ...tree, boot: "an earlier one" }));
  await relay.start();
  expect(await jobs.ended(body.id)).toMatchObject({
    state: "failed",
    cause: expect.stringContaining("restarted"),
  });
  expect(runs()).toBe("run\n");
});

test("archiving stops a conversation's job, and deleting erases it", async () => {
  const [archived, deleted] = [await startTree(), await startTree()];
  await relay.api("PATCH /api/conversations/:id", {
    params: { id: archived.conversationId },
    body: { archived: true },
  });
  expect((await jobs.ended(archived.id)).state).toBe("stopped");
  await relay.api("DELETE /api/conversations/:id", { params: { id: deleted.conversationId } });
  await untilGone(...archived.pids, ...deleted.pids);
  await until(() => !existsSync(folderOf(deleted.id)));
  expect((await relay.request("GET", `/api/jobs/${deleted.id}`)).status).toBe(404);
});

test("`beckon stop --all` ends the jobs that a dead relay left, and old jobs are removed", async () => {
  const old = await jobs.startProject({ parent: makeParent(relay).parent, name: "old" });
  await jobs.ended(old.id);
  const { id, pids } = await startTree();
  await relay.kill();
  relay.query("UPDATE jobs SET ended_at = ended_at - 8 * 24 * 3600000 WHERE id = ?", old.id);
  expect((await relay.run("stop", "--all")).code).toBe(0);
  await untilGone(...pids);
  await relay.start();
  expect((await jobs.read(id)).state).toBe("stopped");
  expect((await relay.request("GET", `/api/jobs/${old.id}`)).status).toBe(404);
  expect(existsSync(folderOf(old.id))).toBe(false);
});

test("a restored database runs no job again, and ends those that it does not know", async () => {
  const { body, runs } = countedClone();
  await jobs.startProject(body);
  await jobs.printed(body.id, "waiting");
  const backup = (await relay.run("backup")).stdout.trim();
  await jobs.stop(body.id);
  rmSync(folderOf(body.id), { recursive: true });
  const later = await startTree();

  await relay.kill("SIGTERM");
  expect(await relay.run("restore", backup)).toMatchObject({ code: 0 });
  await relay.start();
  expect(await jobs.ended(body.id)).toMatchObject({
    state: "failed",
    cause: expect.stringContaining("restore"),
  });
  expect(runs()).toBe("run\n");
  await untilGone(...later.pids);
});
