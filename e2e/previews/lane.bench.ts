// What the lane costs, each figure beside its baseline from the same run: `bun e2e/previews/lane.bench.ts`.
import { truncateSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { startRelay } from "../rigs/relay.ts";
import { LANE_ON, lanePort, publish, writeFiles } from "./rig.ts";

const MEBIBYTE = 2 ** 20;
const GIBIBYTE = 2 ** 30;
const SMALL_REQUESTS = 2000;
const STALL_MS = 2000;

interface Way {
  url: string;
  headers: Record<string, string>;
}

await using relay = await startRelay({ config: LANE_ON });
writeFiles(relay.folder, { "large.bin": "" });
truncateSync(join(relay.folder, "large.bin"), GIBIBYTE);

// A process of its own, as a dev server is.
const APP = `console.log(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: ({ url }) =>
  new Response(url.endsWith(".bin") ? Bun.file("large.bin") : "small") }).url.port)`;
await using app = Bun.spawn([process.execPath, "--eval", APP], { cwd: relay.folder, env: relay.env });
const port = Number(Buffer.from((await app.stdout.getReader().read()).value ?? []).toString());

const { id } = await relay.createConversation("demo");
const direct: Way = { url: `http://127.0.0.1:${port}`, headers: {} };
const proxied = await throughLane({ port });
const folder = await throughLane({ dir: "." });

async function throughLane(target: object): Promise<Way> {
  const { host } = new URL((await publish(relay, id, target)).url);
  return { url: `http://127.0.0.1:${await lanePort(relay)}`, headers: { host } };
}

function residentMebibytes(): number {
  return Number(Bun.spawnSync(["ps", "-o", "rss=", "-p", String(relay.pid())]).stdout.toString()) / 1024;
}

/** In MiB/s. */
async function download({ url, headers }: Way, stallMs = 0): Promise<number> {
  const began = performance.now();
  const response = await fetch(`${url}/large.bin`, { headers });
  await Bun.sleep(stallMs);
  let bytes = 0;
  for await (const chunk of response.body ?? []) bytes += chunk.length;
  if (bytes !== GIBIBYTE) throw new Error(`Only ${bytes} bytes came from ${url}`);
  return bytes / MEBIBYTE / ((performance.now() - began) / 1000);
}

async function peakDuring(work: () => Promise<unknown>): Promise<number> {
  let peak = 0;
  const timer = setInterval(() => {
    peak = Math.max(peak, residentMebibytes());
  }, 50);
  await work();
  clearInterval(timer);
  return peak;
}

async function medianOf(times: number, measure: () => Promise<number>): Promise<number> {
  const figures: number[] = [];
  while (figures.length < times) figures.push(await measure());
  return figures.sort((a, b) => a - b)[Math.floor(times / 2)] ?? Number.NaN;
}

/** In milliseconds. */
async function smallRequest({ url, headers }: Way): Promise<number> {
  const began = performance.now();
  await (await fetch(url, { headers })).text();
  return performance.now() - began;
}

function report(what: string, figure: number, baseline: number, unit: string, against: string): void {
  const [shown, base] = [figure, baseline].map((value) => `${Number(value.toPrecision(3))} ${unit}`);
  console.log(`${what}: ${shown}; ${against} ${base}; ${(figure / baseline).toFixed(2)} ×`);
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, Bun ${Bun.version}`);
for (const [name, way] of Object.entries({ port: proxied, folder })) {
  const before = residentMebibytes();
  const peak = await peakDuring(() => download(way, STALL_MS));
  report(`Peak memory, 1 GiB from a ${name} to a reader that stalls`, peak, before, "MiB", "before");
}
const directSpeed = await medianOf(3, () => download(direct));
report("Throughput from a port", await medianOf(3, () => download(proxied)), directSpeed, "MiB/s", "direct");
report("Throughput from a folder", await medianOf(3, () => download(folder)), directSpeed, "MiB/s", "direct");
const directDelay = await medianOf(SMALL_REQUESTS, () => smallRequest(direct));
const delay = await medianOf(SMALL_REQUESTS, () => smallRequest(proxied));
report(`Small request (${(delay - directDelay).toFixed(2)} ms added)`, delay, directDelay, "ms", "direct");
