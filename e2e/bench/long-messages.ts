import { writeFileSync } from "node:fs";
import { openLive } from "../rigs/live-client.ts";
import { type PuppetRelay, startPuppetRelay } from "../rigs/puppet-relay.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { numbered, writePast } from "../search/history.ts";
import { median, report } from "./figures.ts";
import { compareWaits, longestWait } from "./longest-wait.ts";

const TURNS = 15;
const LOGS = 2 * TURNS;
const CHUNK_CHARACTERS = 10_000;

export async function longMessages(): Promise<void> {
  const peaks = { long: [] as number[], short: [] as number[] };
  await compareWaits(
    3,
    () => measure(1_000_000, peaks.long),
    () => measure(10_000, peaks.short),
    "with 10 kB ones",
  );
  report({
    what: `Relay's peak memory in a search that finds ${LOGS} logs of 1 MB`,
    value: median(peaks.long),
    unit: "MiB",
    baseline: median(peaks.short),
    against: "with 10 kB ones",
  });
  await compareWaits(
    1,
    () => erase(1_000_000),
    () => erase(10_000),
    "with 10 kB ones",
  );
}

async function erase(bytes: number): Promise<Record<string, number>> {
  await using relay = await startRelay();
  const id = crypto.randomUUID();
  writePast(relay.home, [{ id, title: "Logs", messages: numbered(LOGS, () => logOf(bytes)) }]);
  await search(relay);
  const wait = await longestWait(relay, async () => {
    await relay.api("DELETE /api/conversations/:id", { params: { id } });
    while (relay.query("SELECT 1 FROM erasures").length > 0) await Bun.sleep(500);
  });
  return { [`while ${LOGS} messages of 1 MB are deleted and erased`]: wait };
}

async function measure(bytes: number, peaks: number[]): Promise<Record<string, number>> {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin();
  turn.end();
  await relay.untilState(id, "idle");
  const wait = await longestWait(relay, async () => {
    await converse(rig, id, bytes);
    await search(relay);
  });

  // A new process holds nothing from storing them. Writing 5 resets its peak to what it has now.
  await relay.restart();
  writeFileSync(`/proc/${relay.pid()}/clear_refs`, "5");
  await search(relay);
  peaks.push(await peakOf(relay));
  return { "while 1 MB messages are stored, indexed and searched": wait };
}

/** In each turn the owner, a tool and the agent each give a log, while a device follows the conversation. */
async function converse({ relay, puppet }: PuppetRelay, id: string, bytes: number): Promise<void> {
  using device = await openLive(relay.url, { authorization: `Bearer ${relay.token}` });
  device.send({ type: "open", conversationId: id });
  for (let round = 0; round < TURNS; round++) {
    await relay.send(id, logOf(bytes));
    const turn = await puppet.nextTurn();
    const content = [{ type: "content", content: { type: "text", text: logOf(bytes) } }];
    const call = { toolCallId: `call-${round}`, title: "cat app.log", kind: "execute", status: "completed" };
    turn.update({ sessionUpdate: "tool_call", ...call, content });
    const reply = logOf(bytes);
    for (let at = 0; at < bytes; at += CHUNK_CHARACTERS) turn.say(reply.slice(at, at + CHUNK_CHARACTERS));
    turn.end();
    await relay.untilState(id, "idle");
  }
}

/** One word is on every line of a log, and the other only on its last. */
async function search(relay: TestRelay): Promise<void> {
  for (;;) {
    const { hits, indexing } = await relay.api("GET /api/search", { query: { q: "request overflow" } });
    if (hits.length === LOGS && !indexing) return;
    if (!indexing) throw new Error(`The search found ${hits.length} of ${LOGS} logs`);
  }
}

async function peakOf(relay: TestRelay): Promise<number> {
  const status = await Bun.file(`/proc/${relay.pid()}/status`).text();
  return Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024;
}

function logOf(bytes: number): string {
  const end = "\nFATAL stack overflow";
  let log = "";
  for (let line = 0; log.length < bytes; line++) {
    const [time, trace] = [new Date(1.8e12 + line * 137).toISOString(), crypto.randomUUID().slice(0, 8)];
    log += `${time} INFO [httpServer] request ${trace} GET /api/orders/${line % 977} took ${line % 89} ms\n`;
  }
  return log.slice(0, bytes - end.length) + end;
}
