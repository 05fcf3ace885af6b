// Short waits around an agent's end.
import { findProcess, listProcesses } from "../../platform/processes/process-table.ts";

const SHUTDOWN_MS = 500;
const SAVING_MS = 1500;

/**
 * When the machine shuts down, an agent may give up a moment before its worker is told to terminate.
 * Waiting this out before reporting bad news lets the relay call that an interruption, not a failure.
 */
export function waitOutShutdown(): Promise<void> {
  return Bun.sleep(SHUTDOWN_MS);
}

/** An adapter exits before the program behind it has saved its history, and no event tells when that has. */
export async function waitForGroupToEmpty(): Promise<void> {
  const others = listProcesses().filter(({ pid, group }) => group === process.pid && pid !== process.pid);
  const deadline = performance.now() + SAVING_MS;
  while (others.some(({ pid }) => findProcess(pid)) && performance.now() < deadline) await Bun.sleep(25);
}
