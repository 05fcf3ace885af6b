import { findProcess, listProcesses } from "../../server/platform/processes/process-table.ts";
import type { TestRelay } from "../rigs/relay.ts";
import type { Random } from "./random.ts";

/** Sends SIGKILL to processes of this relay, and names the kind of each. The relay runs again afterwards. */
export type Kill = (relay: TestRelay, random: Random) => string[] | Promise<string[]>;

export const killRelay: Kill = (relay) => relay.restart().then(() => ["relay"]);

export const killWorker = (relay: TestRelay, random: Random): string[] =>
  kill(pickWorker(relay, random), "worker");

export const killAgent: Kill = (relay, random) => kill(agentOf(pickWorker(relay, random)), "agent");

/** The relay with two of its workers, and then the next relay while it starts. */
export const killSeveral: Kill = async (relay, random) => {
  await relay.kill();
  const killed = ["relay", ...killWorker(relay, random), ...killWorker(relay, random)];
  await cutShort(relay, random, "start");
  await relay.start();
  return [...killed, "relay"];
};

/** Starts a `beckon` command, and kills it within half a second. */
export async function cutShort(relay: TestRelay, random: Random, ...args: string[]): Promise<void> {
  const { child, done } = relay.spawn(args);
  await Bun.sleep(random.below(500));
  child.kill("SIGKILL");
  await done;
}

function pickWorker(relay: TestRelay, random: Random): number | undefined {
  return random.pick(relay.workers().filter(({ pid, started }) => findProcess(pid)?.started === started))
    ?.pid;
}

export function agentOf(worker: number | undefined): number | undefined {
  return listProcesses().find(({ parent }) => parent === worker)?.pid;
}

function kill(pid: number | undefined, kind: string): string[] {
  return signal(pid, "SIGKILL") ? [kind] : [];
}

/** False if there is no such process. */
export function signal(pid: number | undefined, name: NodeJS.Signals): boolean {
  try {
    return pid !== undefined && process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") return false;
    throw error;
  }
}
