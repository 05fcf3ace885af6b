// bun run soak [--seed N] [--cards N] [--kills N] [--restores N] [--calm N]
import { parseArgs } from "node:util";
import { soak } from "./soak.ts";

/** How much more a process may hold in the last fifth of the calm than in the second. */
const FLAT = 1.2;

const number = (usual: number) => ({ type: "string", default: String(usual) }) as const;
const { values } = parseArgs({
  options: {
    seed: number(1),
    cards: number(10_000),
    kills: number(500),
    restores: number(4),
    calm: number(20_000),
  },
});
let shownAt = 0;

const { counts, undeliverable, memory, violations } = await soak({
  seed: Number(values.seed),
  cards: Number(values.cards),
  kills: Number(values.kills),
  restores: Number(values.restores),
  calmCards: Number(values.calm),
  onProgress(cards, kills) {
    if (performance.now() - shownAt < 30_000) return;
    shownAt = performance.now();
    console.log(`${cards} cards, ${kills} kills`);
  },
});

console.log(counts);
console.log("Answers that were marked undeliverable:", undeliverable);
for (const [name, fifths] of Object.entries(memory)) {
  console.log(
    `Private memory of a ${name} over the calm: ${fifths.map((each) => each.toFixed(1)).join(", ")} MiB`,
  );
  if ((fifths[4] ?? 0) > FLAT * (fifths[1] ?? Infinity)) violations.push(`the ${name}'s memory grows`);
}
console.log(
  `${violations.length} violations in ${Math.round(performance.now() / 1000)} s`,
  violations.slice(0, 50),
);
process.exit(violations.length > 0 ? 1 : 0);
