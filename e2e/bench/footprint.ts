import { listProcesses } from "../../server/platform/processes/process-table.ts";
import { signInDevice } from "../rigs/device.ts";
import { memoryOf, privateMemory } from "../rigs/memory.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { BECKON, startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { compare, median, repeat, report } from "./figures.ts";
import { BARE, launch } from "./servers.ts";

const SETTLE_MS = 10_000;
const WORKING = 10;

export async function footprint(): Promise<void> {
  await using used = await startRelay();
  await signInDevice(used);
  await repeat(20, () => used.createConversation("demo"));
  await used.kill("SIGTERM");
  const startMs = (command: string[]) => async () => {
    await using server = await launch(command, used);
    return server.startMs;
  };
  const [start, bareStart] = await compare(15, startMs([...BECKON, "start"]), startMs(BARE));
  report({
    what: "Start to first answer",
    value: start,
    unit: "ms",
    baseline: bareStart,
    against: "a bare server",
    target: { mostTimes: 1.5 },
  });

  // One sample of the bare server is 3 MiB more or less than the next.
  const samples = await repeat(5, async () => {
    await using relay = await launch([...BECKON, "start"], used);
    await using bare = await launch(BARE, used);
    await Bun.sleep(SETTLE_MS);
    return {
      relay: memoryOf(relay.pid, "Rss"),
      bare: memoryOf(bare.pid, "Rss"),
      barePrivate: privateMemory(bare.pid),
    };
  });
  const [value, baseline, barePrivate] = ["relay", "bare", "barePrivate"].map((name) =>
    median(samples.map((sample) => sample[name])),
  );
  report({
    what: "Idle memory, resident, after a start",
    value,
    unit: "MiB",
    baseline,
    against: "a bare server",
    target: { mostTimes: 1.3 },
  });
  await perConversation(barePrivate, baseline);
}

async function perConversation(baseline: number, bareResident: number): Promise<void> {
  await using rig = await startPuppetRelay({ config: { workerIdleSeconds: 1 } });
  const { relay } = rig;
  const total = () =>
    [relay.pid(), ...relay.workers().map(({ pid }) => pid)].reduce((sum, pid) => sum + privateMemory(pid), 0);
  async function work() {
    const { turn } = await rig.begin();
    await using tools = await turn.tools();
    const asking = tools.ask({ question: "Which?" });
    await relay.answer(await relay.untilCard(), { text: "This" });
    await asking;
    for (let chunk = 0; chunk < 100; chunk += 1) turn.say("Some words of a reply. ");
    return turn;
  }

  // The first loads what all share.
  await work();
  await Bun.sleep(SETTLE_MS);
  report({
    what: "Idle memory, resident, once an agent has used its tools",
    value: memoryOf(relay.pid(), "Rss"),
    unit: "MiB",
    baseline: bareResident,
    against: "a bare server",
    target: { mostTimes: 1.5 },
  });
  const before = total();
  const others = listProcesses().filter(({ parent }) => parent === relay.pid()).length;
  const turns = await repeat(WORKING, work);
  await Bun.sleep(SETTLE_MS);
  const common = { unit: "MiB", baseline, against: "a bare server" };
  report({
    what: "Private dirty memory for each working conversation, agent aside",
    value: (total() - before) / WORKING,
    ...common,
    target: { most: 20 },
  });
  for (const turn of turns) turn.end();
  await until(() => relay.workers().length === 1);
  const left = listProcesses().filter(({ parent }) => parent === relay.pid()).length - others;
  report({
    what: "Left by ten idle conversations",
    value: left,
    unit: "processes",
    baseline: WORKING,
    against: "while they worked",
    target: { most: 0 },
  });
}
