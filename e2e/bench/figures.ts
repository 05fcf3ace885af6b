export interface Figure {
  what: string;
  value: number;
  unit: string;
  baseline: number;
  /** What the baseline is. */
  against: string;
  /** The most that it may be, or the most or least times its baseline. */
  target?: { most: number } | { mostTimes: number } | { leastTimes: number };
}

const round = (value: number) =>
  Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 3 });

/** A row of a Markdown table. */
export function report({ what, value, unit, baseline, against, target }: Figure): void {
  const ratio = value / baseline;
  let [wanted, isMet] = ["", true];
  if (target && "most" in target) [wanted, isMet] = [`${target.most} ${unit}`, value <= target.most];
  if (target && "mostTimes" in target) [wanted, isMet] = [`${target.mostTimes} ×`, ratio <= target.mostTimes];
  if (target && "leastTimes" in target)
    [wanted, isMet] = [`at least ${target.leastTimes} ×`, ratio >= target.leastTimes];
  const times = Number.isFinite(ratio) ? `${ratio.toFixed(2)} ×` : "";
  const cells = [
    what,
    `${round(value)} ${unit}`,
    `${round(baseline)} ${unit}, ${against}`,
    times,
    isMet ? wanted : `${wanted}: **missed**`,
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

export function percentile(values: number[], share: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ??
    Number.NaN
  );
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function repeat<T>(times: number, measure: (round: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await measure(results.length));
  return results;
}

/** Takes turns, so that a busy moment falls on both alike. Gives the two medians. */
export async function compare(
  times: number,
  one: () => Promise<number>,
  other: () => Promise<number>,
): Promise<[number, number]> {
  const pairs = await repeat(times, async () => [await one(), await other()] as const);
  return [median(pairs.map(([first]) => first)), median(pairs.map(([, second]) => second))];
}

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Comparable between processes of one machine. */
export const clock = () => performance.timeOrigin + performance.now();
