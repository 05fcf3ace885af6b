// Real relays, workers, agents, jobs and hooks under a seeded schedule of faults.
import { messageOf } from "../../shared/http/errors.ts";
import { privateMemory } from "../rigs/memory.ts";
import { until } from "../rigs/until.ts";
import { countKinds } from "./counts.ts";
import { readFinalState } from "./final-state.ts";
import { cutShort } from "./kills.ts";
import { type Entry, type FinalState, having, violations } from "./ledger.ts";
import type { Machine } from "./machine.ts";
import { isResting } from "./owner.ts";
import { HOUR_MS, startWorld, type World } from "./world.ts";

export interface SoakOptions {
  seed: number;
  /** It goes on until it has had at least so many of both. */
  cards: number;
  kills: number;
  /** They divide the faults into equal stretches. The home relay and the laptop are restored in turn. */
  restores: number;
  /** Further cards with no kills, over which memory is sampled. */
  calmCards?: number;
  conversations?: number;
  /** SQL that is run on each relay's database before the soak begins, to give it a fault. */
  plant?: string;
  onProgress?(cards: number, kills: number): void;
}

const LONGEST_PAUSE_MS = 5000;
/** How much longer than planned the faults go on, if some kind of thing has yet to happen. */
const OVERTIME_MS = 60_000;

export async function soak(options: SoakOptions) {
  await using world = await startWorld(options.seed, options.conversations ?? 3);
  const { home, laptop, server, machines, kills, cards } = world;
  if (options.plant) for (const { relay } of machines) relay.query(options.plant);
  const found: string[] = [];
  const checked: { ledger: Entry[]; finalState: FinalState }[] = [];
  let isStuck = false;

  /** The owner is at work for as long as `during` takes. Then all that is under way is given time to end. */
  async function withOwner<T>(during: () => Promise<T>): Promise<T> {
    let goesOn = true;
    const working = world.steps.map(async (step) => {
      try {
        while (goesOn) await step();
      } catch (error) {
        found.push(`the owner could not go on: ${messageOf(error)}`);
        isStuck = true;
      }
    });
    const result = await during().finally(() => (goesOn = false));
    // A jump backward delays whatever was timed before it.
    laptop.moveClock(2 * HOUR_MS);
    await Promise.all(working);
    await until(() => isQuiet(world)).catch(() => found.push("the work under way did not end"));
    return result;
  }

  async function injectFaults(isEnough: () => boolean): Promise<void> {
    while (!isEnough() && !isStuck) {
      // On a busy machine, kills by the clock alone would come faster than agents start, and find little under way.
      const [due, deadline] = [
        (kills.length / options.kills) * options.cards,
        performance.now() + LONGEST_PAUSE_MS,
      ];
      await until(() => cards() >= due || performance.now() > deadline);
      await Bun.sleep(world.schedule.below(200));
      await world.nextFault();
      options.onProgress?.(cards(), kills.length);
    }
  }

  /** Leaves its relay stopped. */
  async function check({ name, relay, readLedger }: Machine): Promise<FinalState> {
    const finalState = await readFinalState(relay, readLedger());
    const ledger = readLedger();
    checked.push({ ledger, finalState });
    found.push(...violations(ledger, finalState).map((violation) => `${name}: ${violation}`));
    return finalState;
  }

  const reaches = (stretches: number) => () => {
    const share = stretches / (options.restores + 1);
    return cards() >= share * options.cards && kills.length >= share * options.kills;
  };
  let restores = 0;
  for (; restores < options.restores && !isStuck; restores += 1) {
    const machine = restores % 2 === 0 ? home : laptop;
    const backup = await withOwner(async () => {
      await injectFaults(reaches(restores + 0.5));
      const { stdout } = await machine.relay.run("backup");
      await injectFaults(reaches(restores + 1));
      return stdout.trim();
    });
    found.push(...world.checkPushes());
    await check(machine);
    await restore(world, machine, backup);
  }
  const memory = await withOwner(async () => {
    await injectFaults(reaches(restores + 1));
    const deadline = performance.now() + OVERTIME_MS;
    await injectFaults(() => !Object.values(countKinds(world)).includes(0) || performance.now() > deadline);
    return sampleMemory(home, cards, options.calmCards ?? 0, () => isStuck);
  });

  const counts = { cards: cards(), kills: kills.length, restores, ...countKinds(world) };
  for (const [kind, count] of Object.entries(counts)) if (count === 0) found.push(`never happened: ${kind}`);
  found.push(...world.checkPushes());
  for (const { question, delivery } of (await check(server)).history)
    if (delivery !== "delivered") found.push(`server: not delivered: ${question}`);
  await Promise.all([check(laptop), check(home)]);
  return {
    counts,
    undeliverable: countUndeliverable(checked),
    memory,
    checked,
    violations: [...new Set(found)],
  };
}

/** Restores a stopped relay, at the second attempt. Its owner then clears away what the copy has brought back. */
async function restore(
  { schedule }: World,
  { relay, note, command }: Machine,
  backup: string,
): Promise<void> {
  note({ restored: true });
  await cutShort(relay, schedule, "restore", backup);
  const { code, stderr } = await relay.run("restore", backup);
  if (code !== 0) throw new Error(`beckon restore failed: ${stderr}`);
  await relay.start();
  // A deny rule comes back with the copy. An allow rule that was removed since must not, so any is left for the ledger to find.
  for (const { id, effect } of await relay.rules())
    if (effect === "deny") await command("DELETE", `/api/rules/${id}`, undefined, 404);
  // Each of these has run already. If the relay has not held one back, the ledger has it.
  const held = "SELECT id, conversation_id FROM prompts WHERE state = 'queued'";
  for (const { id, conversation_id } of relay.query<{ id: string; conversation_id: string }>(held))
    await command("DELETE", `/api/conversations/${conversation_id}/messages/${id}`, undefined, 409);
}

async function isQuiet({ machines, devices }: World): Promise<boolean> {
  const resting = machines.flatMap((machine) => [
    ...machine.relay
      .query<{ id: string }>("SELECT id FROM conversations WHERE provider = 'soak' OR lent")
      .map(({ id }) => isResting(machine, id)),
    machine.relay.query("SELECT 1 FROM cards WHERE delivery = 'pending'").length === 0,
  ]);
  return (await Promise.all(resting)).every(Boolean) && devices.every((device) => device.isSettled());
}

/** By the kind of card, the relay's reason, and whether the agent had the answer after all. */
function countUndeliverable(checked: { ledger: Entry[]; finalState: FinalState }[]): Record<string, number> {
  const kinds = new Map<string, string>();
  for (const { ledger, finalState } of checked) {
    const got = new Set(having(ledger, "got").map(({ question }) => question));
    for (const { question, kind, delivery, reason } of finalState.history) {
      if (delivery === "undeliverable")
        kinds.set(question, `${kind}, which the agent ${got.has(question) ? "had" : "never had"}: ${reason}`);
    }
  }
  const groups = Map.groupBy([...kinds.values()].sort(), String);
  return Object.fromEntries([...groups].map(([kind, all]) => [kind, all.length]));
}

/** The least of each fifth of the calm, which is what remains after a collection. In MiB. */
async function sampleMemory(
  { relay }: Machine,
  cards: () => number,
  calmCards: number,
  isStuck: () => boolean,
) {
  const start = cards();
  const memory = { relay: [] as number[], worker: [] as number[] };
  while (cards() < start + calmCards && !isStuck()) {
    const fifth = Math.floor((5 * (cards() - start)) / calmCards);
    const workers = relay.workers().map(({ pid }) => privateMemory(pid));
    memory.relay[fifth] = Math.min(memory.relay[fifth] ?? Infinity, privateMemory(relay.pid()));
    if (workers.length > 0)
      memory.worker[fifth] = Math.min(memory.worker[fifth] ?? Infinity, Math.max(...workers));
    await Bun.sleep(250);
  }
  return memory;
}
