import { findProcess, listProcesses } from "../../server/platform/processes/process-table.ts";
import type { TestRelay } from "../rigs/relay.ts";
import type { Random } from "./random.ts";

/** Sends SIGKILL to processes of this relay, and names the kind of each. The relay runs again afterwards. */
export async function killSomething(relay: TestRelay, random: Random): Promise<string[]> {
  const workers = () => relay.workers().filter(({ pid, started }) => findProcess(pid)?.started === started);
  const killWorker = () => kill(random.pick(workers())?.pid, "worker");

  switch (random.pick(["relay", "relay", "relay and more", "worker", "worker", "agent", "agent"])) {
    case "worker":
      return killWorker();
    case "agent": {
      const worker = random.pick(workers());
      return kill(listProcesses().find(({ parent }) => parent === worker?.pid)?.pid, "agent");
    }
    case "relay":
      await relay.restart();
      return ["relay"];
    default: {
      await relay.kill();
      const killed = ["relay", ...killWorker(), ...killWorker()];
      const starting = relay.spawn(["start"]);
      await Bun.sleep(random.below(500));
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
