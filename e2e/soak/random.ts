export type Random = ReturnType<typeof createRandom>;

/** Numbers that depend only on the seed and the name of their stream. */
export function createRandom(seed: number, stream: string) {
  let drawn = 0;
  const below = (limit: number) => Number(Bun.hash(`${seed}/${stream}/${drawn++}`) % BigInt(limit));
  return { below, pick: <T>(from: readonly T[]): T | undefined => from[below(from.length || 1)] };
}
