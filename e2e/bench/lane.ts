import { truncateSync } from "node:fs";
import { join } from "node:path";
import { LANE_ON, lanePort, publish } from "../previews/rig.ts";
import { memoryOf } from "../rigs/memory.ts";
import { startRelay } from "../rigs/relay.ts";
import { writeFiles } from "../workspace/rig.ts";
import { compare, report, timed } from "./figures.ts";

const MEBIBYTE = 2 ** 20;
const GIBIBYTE = 2 ** 30;
const STALL_MS = 2000;

/** A process of its own, as a dev server is. */
const APP = `console.log(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: ({ url }) =>
  new Response(url.endsWith(".bin") ? Bun.file("large.bin") : "small") }).url.port)`;

interface Way {
  url: string;
  headers: Record<string, string>;
}

export async function lane(): Promise<void> {
  await using relay = await startRelay({ config: LANE_ON });
  writeFiles(relay.folder, { "large.bin": "" });
  truncateSync(join(relay.folder, "large.bin"), GIBIBYTE);
  await using app = Bun.spawn([process.execPath, "--eval", APP], { cwd: relay.folder, env: relay.env });
  const port = Number(Buffer.from((await app.stdout.getReader().read()).value ?? []).toString());
  const { id } = await relay.createConversation("demo");
  const { host } = new URL((await publish(relay, id, { port })).url);
  const direct: Way = { url: `http://127.0.0.1:${port}`, headers: {} };
  const proxied: Way = { url: `http://127.0.0.1:${await lanePort(relay)}`, headers: { host } };

  const resident = [memoryOf(relay.pid(), "Rss")];
  const sampling = setInterval(() => resident.push(memoryOf(relay.pid(), "Rss")), 50);
  await download(proxied, STALL_MS);
  clearInterval(sampling);
  report({
    what: "Relay's peak memory, 1 GiB through the lane to a reader that stalls",
    value: Math.max(...resident),
    unit: "MiB",
    baseline: resident[0] ?? 0,
    against: "before",
  });

  const [speed, directSpeed] = await compare(
    5,
    () => download(proxied),
    () => download(direct),
  );
  report({
    what: "Preview lane, bulk throughput",
    value: speed,
    unit: "MiB/s",
    baseline: directSpeed,
    against: "direct",
    target: { leastTimes: 0.5 },
  });
  const small =
    ({ url, headers }: Way) =>
    () =>
      timed(async () => (await fetch(url, { headers })).text());
  const [delay, directDelay] = await compare(2000, small(proxied), small(direct));
  report({
    what: "Preview lane, delay added to a small request",
    value: delay - directDelay,
    unit: "ms",
    baseline: directDelay,
    against: "direct",
    target: { most: 1 },
  });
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
