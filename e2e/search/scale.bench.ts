// Times Home's routes and search at 2,000 conversations and 1,000,000 messages: `bun e2e/search/scale.bench.ts`
import { statSync } from "node:fs";
import { join } from "node:path";
import { startRelay } from "../rigs/relay.ts";
import { numbered, writePast } from "./history.ts";

const CONVERSATIONS = 2000;
const MESSAGES_EACH = 500;
const RUNS = 11;

/** A few are in nearly every message and most are rare, as in real text. */
const skewed = (most: number) => Math.floor(most ** Math.random());
const word = () => `con${skewed(50_000).toString(36)}`.replace(/^con(?=..)/, "");
const character = () => String.fromCodePoint(0x4e00 + skewed(3000));

function* past() {
  for (let number = 1; number <= CONVERSATIONS; number++) {
    const message = () => (number % 10 ? numbered(30, word).join(" ") : numbered(60, character).join(""));
    yield {
      title: `Job ${number}`,
      cwd: `/project/${number % 40}`,
      messages: numbered(MESSAGES_EACH, message),
    };
  }
}

async function time(path: string): Promise<number> {
  const began = performance.now();
  const headers = { authorization: `Bearer ${relay.token}` };
  const response = await fetch(relay.url + path, { headers });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  await response.bytes();
  return performance.now() - began;
}

await using relay = await startRelay();
await relay.kill("SIGTERM");
writePast(relay.home, [{ title: "Oldest", messages: ["A needle"] }]);
writePast(relay.home, past());
const megabytes = () => Math.round(statSync(join(relay.home, "beckon.db")).size / 1e6);
const unindexed = megabytes();
await relay.start();
const started = performance.now();
while ((await relay.api("GET /api/search", { query: { q: "needle" } })).indexing);
console.log(`Indexing all: ${((performance.now() - started) / 1000).toFixed(0)} s`);
console.log(`Database: ${unindexed} MB, and ${megabytes()} MB with the index`);

const queries = [
  "needle",
  "con1",
  "con",
  "con1 con2 con3",
  "con1 needle",
  "absent",
  "丁丂",
  "丁丁丁丁丁丁丁丁",
];
const lists = ["/api/conversations", "/api/conversations?state=failed", "/api/filters"];
for (const path of [...lists, ...queries.map((q) => `/api/search?q=${q}`)]) {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) times.push(await time(path));
  console.log(
    `${times
      .sort((a, b) => a - b)
      [RUNS >> 1]?.toFixed(0)
      .padStart(5)} ms  ${path}`,
  );
}
