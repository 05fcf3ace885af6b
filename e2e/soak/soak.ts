// Real relay, worker and agent processes under a seeded schedule of faults.
import { mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pushTopics } from "../../shared/sync/push.ts";
import { signInDevice } from "../rigs/device.ts";
import { privateMemory } from "../rigs/memory.ts";
import { startPushService } from "../rigs/push-service.ts";
import { BECKON, startRelay, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { startBadNetwork } from "./bad-network.ts";
import { insist, type Line, startDevice } from "./device.ts";
import { readFinalState } from "./final-state.ts";
import { killSomething } from "./kills.ts";
import { type AgentEntry, type Ledger, violations } from "./ledger.ts";
import { createRandom, type Random } from "./random.ts";

export interface SoakOptions {
  seed: number;
  /** It goes on until it has had at least so many of both. */
  cards: number;
  kills: number;
  /** Further cards with no kills, over which memory is sampled. */
  calmCards?: number;
  conversations?: number;
  /** SQL that is run on the relay's database before the soak begins, to give it a fault. */
  plant?: string;
  onProgress?(cards: number, kills: number): void;
}

const HOUR_MS = 3600_000;
const CARDS_A_PROMPT = 9;
const LONGEST_PAUSE_MS = 5000;

export async function soak(options: SoakOptions) {
  const random = (stream: string) => createRandom(options.seed, stream);
  using files = createFiles();
  using service = startPushService();
  await using relay = await startRelay({
    command: BECKON.toSpliced(-1, 0, "--preload", join(import.meta.dirname, "jumping-clock.ts")),
    env: { SOAK_CLOCK: files.clock },
    config: {
      ...service.config,
      providers: files.providers,
    },
  });
  if (options.plant) relay.query(options.plant);
  using network = await startBadNetwork(relay.url, random("network"));
  const phone = service.subscribe();
  await (await signInDevice(relay)).request("PUT", "/api/push/subscription", {
    ...phone.subscription,
    topics: pushTopics,
    hideText: false,
  });

  using ending = new DisposableStack();
  const over = ending.adopt(new AbortController(), (controller) => controller.abort());
  const line: Line = { url: network.url, token: relay.token, signal: over.signal };
  const ledger: Ledger = { agents: [], answers: [], prompts: [] };
  const devices = ["Phone", "Tablet", "Laptop"].map((name) => startDevice(name, line, random(name), ledger));
  const cards = () => Math.max(...devices.map(({ seen }) => seen.size));
  const ids = await Promise.all(
    Array.from(
      { length: options.conversations ?? 6 },
      async () => (await relay.createConversation("soak")).id,
    ),
  );
  let isPrompting = true;
  const prompting = ids.map((id, index) => keepPrompting(relay, line, ledger, id, index, () => isPrompting));

  const schedule = random("faults");
  const kills: string[] = [];
  let clockJumps = 0;
  while (cards() < options.cards || kills.length < options.kills) {
    if (kills.length >= options.kills) await untilMoreCards(cards);
    await Bun.sleep(schedule.below(700));
    if (schedule.below(4) === 0) phone.answerWith({ status: schedule.pick([429, 500, 503]) });
    if (schedule.below(10) === 0) {
      files.moveClock(jump(schedule));
      clockJumps += 1;
    }
    kills.push(...(await killSomething(relay, schedule)));
    options.onProgress?.(cards(), kills.length);
  }
  const memory = await sampleMemory(relay, cards, options.calmCards ?? 0);

  isPrompting = false;
  await Promise.all(prompting);
  // A jump backward delays whatever was timed before it. What is still unsettled after this, the ledger reports.
  files.moveClock(2 * HOUR_MS);
  const isSettled = async () => devices.every((device) => device.isSettled()) && (await isQuiet(relay, line));
  await until(isSettled).catch(() => undefined);
  over.abort();
  ledger.agents = files.readLedger();
  const finalState = await readFinalState(relay, ids, ledger);
  const counts = {
    cards: finalState.history.length,
    answers: ledger.answers.length,
    undeliverable: finalState.history.filter(({ delivery }) => delivery === "undeliverable").length,
    prompts: ledger.prompts.length,
    kills: Object.fromEntries([...Map.groupBy(kills, String)].map(([kind, all]) => [kind, all.length])),
    networkFaults: network.faults(),
    refusedPushes: phone.received.filter(({ status }) => status !== 201).length,
    clockJumps,
  };
  return { counts, memory, ledger, finalState, violations: violations(ledger, finalState) };
}

/** On a busy machine, kills by the clock alone come faster than agents start, and the soak would never end. */
async function untilMoreCards(cards: () => number): Promise<void> {
  const enough = cards() + CARDS_A_PROMPT;
  const deadline = performance.now() + LONGEST_PAUSE_MS;
  await until(() => cards() >= enough || performance.now() > deadline);
}

/** Forward past every card's expiry, or back. */
function jump(random: Random): number {
  return random.pick([9 * HOUR_MS, HOUR_MS, -HOUR_MS, -60_000]) ?? 0;
}

export function createFiles() {
  const folder = mkdtempSync(join(tmpdir(), "beckon-soak-"));
  const [ledger = "", clock = ""] = ["ledger", "clock"].map((name) => join(folder, name));
  let offset = 0;
  function moveClock(by: number): void {
    offset += by;
    writeFileSync(`${clock}.new`, String(offset));
    renameSync(`${clock}.new`, clock);
  }
  moveClock(0);
  const readLedger = (): AgentEntry[] =>
    readFileSync(ledger, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return {
    /** An agent that writes to this ledger. */
    providers: {
      soak: { command: [process.execPath, "--smol", join(import.meta.dirname, "agent.ts"), ledger] },
    },
    clock,
    moveClock,
    readLedger,
    [Symbol.dispose]: () => rmSync(folder, { recursive: true }),
  };
}

/** Keeps two prompts waiting, so that kills find a queue whose order matters. */
export async function keepPrompting(
  relay: TestRelay,
  line: Line,
  ledger: Ledger,
  id: string,
  index: number,
  goesOn: () => boolean,
) {
  for (let number = 0; goesOn() && !line.signal.aborted; await Bun.sleep(100)) {
    await letGoOn(relay, line, id);
    if (relay.query("SELECT 1 FROM prompts WHERE conversation_id = ? AND state = 'queued'", id).length >= 2)
      continue;
    const prompt = `prompt-${index}-${number++}`;
    const body = { id: crypto.randomUUID(), text: `${prompt} with ${CARDS_A_PROMPT} cards` };
    if ((await insist(line, `/api/conversations/${id}/messages`, body)) === 200) ledger.prompts.push(prompt);
  }
}

/** An agent that is killed before its first word fails its turn, which holds the queue for the owner. */
async function letGoOn(relay: TestRelay, line: Line, id: string): Promise<void> {
  if (relay.query("SELECT 1 FROM conversations WHERE id = ? AND queue_hold = 'failed'", id).length > 0)
    await insist(line, `/api/conversations/${id}/resume`, { id: crypto.randomUUID() });
}

export async function isQuiet(relay: TestRelay, line: Line): Promise<boolean> {
  const { conversations } = await relay.api("GET /api/conversations");
  for (const { id } of conversations) await letGoOn(relay, line, id);
  const isResting = conversations.every(
    ({ state, hold }) => !hold && (state === "idle" || state === "failed"),
  );
  return isResting && relay.query("SELECT 1 FROM cards WHERE delivery = 'pending'").length === 0;
}

/** The least of each fifth of the calm, which is what remains after a collection. In MiB. */
async function sampleMemory(relay: TestRelay, cards: () => number, calmCards: number) {
  const start = cards();
  const memory = { relay: [] as number[], worker: [] as number[] };
  while (cards() < start + calmCards) {
    const fifth = Math.floor((5 * (cards() - start)) / calmCards);
    const workers = relay.workers().map(({ pid }) => privateMemory(pid));
    memory.relay[fifth] = Math.min(memory.relay[fifth] ?? Infinity, privateMemory(relay.pid()));
    if (workers.length > 0)
      memory.worker[fifth] = Math.min(memory.worker[fifth] ?? Infinity, Math.max(...workers));
    await Bun.sleep(250);
  }
  return memory;
}
