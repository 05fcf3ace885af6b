import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { TestRelay } from "../rigs/relay.ts";
import { median, repeat, report } from "./figures.ts";

/** The longest that another request waited while `work` went on, in milliseconds. */
export async function longestWait({ url }: TestRelay, work: () => Promise<unknown>): Promise<number> {
  await using prober = new Worker(new URL("prober.ts", import.meta.url), { workerData: `${url}/api/health` });
  await once(prober, "message");
  await work();
  prober.postMessage("stop");
  const [longest] = await once(prober, "message");
  return longest;
}

/** Runs both in turns, and reports the median of each wait that they name. */
export async function compareWaits(
  rounds: number,
  large: () => Promise<Record<string, number>>,
  small: () => Promise<Record<string, number>>,
  against: string,
): Promise<void> {
  const pairs = await repeat(rounds, async () => [await large(), await small()] as const);
  for (const during of Object.keys(pairs[0]?.[0] ?? {})) {
    const medianOf = (side: 0 | 1) => median(pairs.map((pair) => pair[side][during] ?? Number.NaN));
    const what = `Longest wait of another request ${during}`;
    report({
      what,
      value: medianOf(0),
      unit: "ms",
      baseline: medianOf(1),
      against,
      target: { mostTimes: 3 },
    });
  }
}
