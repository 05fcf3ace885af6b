import { setTimeout as sleep } from "node:timers/promises";
import { asFailure } from "./failure.ts";

const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 5000;

/** Tries again while a peer is offline, until the next attempt would begin after `deadline`. */
export async function retryWhileOffline<Value>(
  attempt: () => Promise<Value>,
  deadline: number,
  signal: AbortSignal,
): Promise<Value> {
  for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 2, SLOWEST_RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (asFailure(error)?.code !== "OFFLINE" || Date.now() + delay > deadline) throw error;
    }
    await sleep(delay, undefined, { signal });
  }
}
