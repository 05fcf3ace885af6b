import { findProcess, listProcesses } from "../../platform/processes/process-table.ts";

const SHUTDOWN_MS = 500;
const SAVING_MS = 1500;

/**
 * When the machine shuts down, the agent may exit just before its worker gets SIGTERM. The worker waits this
 * long before it reports a failure, so that it dies first and the relay records an interruption instead.
 */
export function waitOutShutdown(): Promise<void> {
  return Bun.sleep(SHUTDOWN_MS);
}

/**
 * Waits for the other processes in the worker's group. An ACP adapter exits before the agent behind it has
 * saved its history, and no event signals the end of that, so this polls.
 */
export async function waitForGroupToEmpty(): Promise<void> {
  const others = listProcesses().filter(({ pid, group }) => group === process.pid && pid !== process.pid);
  const deadline = performance.now() + SAVING_MS;
  while (others.some(({ pid }) => findProcess(pid)) && performance.now() < deadline) await Bun.sleep(25);
}
