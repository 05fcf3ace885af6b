// Cleaners of /tmp remove the folder of sockets, whoever is using it.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import { type PuppetRelay, startPuppetRelay, untilGone } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

let rig: PuppetRelay;

beforeAll(async () => {
  rig = await startPuppetRelay();
});
afterAll(() => rig.close());

const removeSockets = (): void => rmSync(join(rig.relay.home, "run"), { recursive: true });

test("under a running relay, questions and answers arrive, and commands find the relay", async () => {
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  const tools = await turn.tools();
  const before = tools.ask({ question: "Asked before?" });
  const card = await relay.untilCard(id);

  removeSockets();
  const [status, start] = await Promise.all([relay.run("status"), relay.run("start")]);
  expect([status.code, start.stderr]).toEqual([0, expect.stringContaining("already running")]);
  await relay.answer(card, { text: "One" });
  expect((await before).structuredContent?.answers?.[0]?.answer).toBe("One");

  removeSockets();
  const after = tools.ask({ question: "Asked after?" });
  await relay.answer(await relay.untilCard(id), { text: "Two" });
  expect((await after).structuredContent?.answers?.[0]?.answer).toBe("Two");
  (await rig.begin()).turn.end();
});

test("while the relay is down, a worker is found again and its turn goes on", async () => {
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  await relay.kill();
  removeSockets();
  const asked = turn.askToRun("make deploy");
  expect((await relay.run("status")).code).toBe(3);
  await relay.start();
  const card = await relay.untilCard(id);
  await relay.answer(card, choose(card, "allow"));
  expect(await asked).toBe("allow");
});

test("a worker does not make a home folder again that was moved, and is reached in the new place", async () => {
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  const asked = turn.askToRun("make");
  const card = await relay.untilCard(id);
  await relay.kill();
  renameSync(relay.home, `${relay.home}-moved`);
  // Nothing marks a check that finds nothing to do. The worker makes one as the relay goes, and then one a second.
  await Bun.sleep(1500);
  symlinkSync(`${relay.home}-moved`, relay.home);
  await relay.start();
  await relay.answer(card, choose(card, "allow"));
  expect(await asked).toBe("allow");
  turn.end();
});

test("a worker that never makes its socket again is ended, and the answer resumes its agent", async () => {
  const { relay, puppet } = rig;
  const { id, turn } = await rig.begin();
  void (await turn.tools()).ask({ question: "Which colour?" });
  const card = await relay.untilCard(id);
  process.kill(turn.agent.parent, "SIGSTOP");
  await relay.kill();
  removeSockets();
  await relay.start();
  await relay.answer(card, { text: "Green" });
  await until(async () => (await rig.texts(id, "notice")).join().includes("Interrupted"));
  process.kill(turn.agent.parent, "SIGCONT");
  expect(await puppet.nextTurn()).toMatchObject({
    text: expect.stringContaining("Green"),
    agent: { resumed: true },
  });
  await untilGone(turn.agent.parent);
});
