// bun run bench [name...]: prints each figure beside its baseline from the same run. Linux only.
import { cpus, loadavg, totalmem } from "node:os";
import { checkpoint } from "./checkpoint.ts";
import { footprint } from "./footprint.ts";
import { headStart } from "./head-start.ts";
import { hooks } from "./hooks.ts";
import { lane } from "./lane.ts";
import { largeRepository } from "./large-repository.ts";
import { longMessages } from "./long-messages.ts";
import { longText } from "./long-text.ts";
import { noRequest } from "./no-request.ts";
import { phone } from "./phone.ts";
import { roundTrip } from "./round-trip.ts";
import { scale } from "./scale.ts";
import { streaming } from "./streaming.ts";

const benchmarks = {
  phone,
  "no-request": noRequest,
  footprint,
  "round-trip": roundTrip,
  "head-start": headStart,
  streaming,
  "long-text": longText,
  lane,
  scale,
  checkpoint,
  hooks,
  "long-messages": longMessages,
  "large-repository": largeRepository,
};
const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown)
  throw new Error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(benchmarks).join(", ")}.`);

const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, load ${loadavg()[0]?.toFixed(1)}`;
console.log(
  `${machine}, Bun ${Bun.version}\n\n| Figure | Measured | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |`,
);
for (const [name, run] of Object.entries(benchmarks))
  if (wanted.length === 0 || wanted.includes(name)) await run();
process.exit(0);
