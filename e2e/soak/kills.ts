import { findProcess, listProcesses } from "../../server/platform/processes/process-table.ts";
import type { TestRelay } from "../rigs/relay.ts";
import type { Chance } from "./chance.ts";

/** Sends SIGKILL to processes of this relay, and names the kind of each. The relay runs again afterwards. */
export async function killSomething(relay: TestRelay, chance: Chance): Promise<string[]> {
  const workers = () => relay.workers().filter(({ pid, started }) => findProcess(pid)?.started === started);
  const killWorker = () => kill(chance.pick(workers())?.pid, "worker");

  switch (chance.pick(["relay", "relay", "relay and more", "worker", "worker", "agent", "agent"])) {
    case "worker":
      return killWorker();
    case "agent": {
      const worker = chance.pick(workers());
      return kill(listProcesses().find(({ parent }) => parent === worker?.pid)?.pid, "agent");
    }
    case "relay":
      await relay.restart();
      return ["relay"];
    default: {
      await relay.kill();
      const killed = ["relay", ...killWorker(), ...killWorker()];
      const starting = relay.spawn(["start"]);
      await Bun.sleep(chance.below(500));
      starting.child.kill("SIGKILL");
      await starting.done;
      await relay.start();
      return [...killed, "relay"];
    }
  }
}

function kill(pid: number | undefined, kind: string): string[] {
  try {
    return pid && process.kill(pid, "SIGKILL") ? [kind] : [];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ESRCH") return [];
    throw error;
  }
}
