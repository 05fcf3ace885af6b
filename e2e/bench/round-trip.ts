import type { Card } from "../../shared/cards/cards.ts";
import { openLive } from "../rigs/live-client.ts";
import type { PuppetTurn } from "../rigs/puppet.ts";
import { type PuppetRelay, startPuppetRelay } from "../rigs/puppet-relay.ts";
import { expectWords, openTab, startBrowser, tap, timeLoad } from "./browser.ts";
import { clock, median, percentile, repeat, report, timed } from "./figures.ts";
import { BARE, launch } from "./servers.ts";

/** Longer than a new card ignores taps. */
const READING_MS = 700;

export async function roundTrip(): Promise<void> {
  await using rig = await startPuppetRelay();
  await using bare = await launch(BARE, rig.relay);
  const write = { method: "POST", headers: { "content-type": "application/json" }, body: '{"text":"Yes"}' };
  const writes = await repeat(30, async () => {
    await Bun.sleep(100);
    return timed(async () => (await fetch(`${bare.url}/notes`, write)).text());
  });
  const { turn } = await rig.begin("Ask away");
  await inBrowser(rig, turn, median(writes));
  await underLoad(rig, turn);
}

/** Calls `ask_user` through the worker's bridge, and says when the answer came. */
async function ask({ agent }: PuppetTurn, question: string): Promise<number> {
  const [{ url = "", headers = [] } = {}] = agent.mcpServers;
  const params = { name: "ask_user", arguments: { questions: [{ question, options: ["Yes", "No"] }] } };
  const response = await fetch(url, {
    method: "POST",
    headers: headers.map(({ name, value }): [string, string] => [name, value]),
    body: JSON.stringify({ jsonrpc: "2.0", id: question, method: "tools/call", params }),
  });
  if (!(await response.text()).includes("Answer: Yes")) throw new Error("The answer did not arrive");
  return clock();
}

async function inBrowser({ relay }: PuppetRelay, turn: PuppetTurn, baseline: number): Promise<void> {
  await using browser = await startBrowser(relay);
  const { page } = await openTab(await browser.newPhone());
  await timeLoad(page, (await relay.link()).url, "Ask away");
  await tap(page, "a", "Ask away");
  await page.getByRole("textbox", { name: "Message" }).waitFor();

  const rounds = await repeat(31, async (round) => {
    await Bun.sleep(300);
    const drawn = await expectWords(page, `Question ${round}?`);
    const askedAt = clock();
    const answered = ask(turn, `Question ${round}?`);
    await Bun.sleep(READING_MS);
    const toCard = (await drawn()) - askedAt;
    const tappedAt = await tap(page, "article button", "Yes");
    return { toCard, toAgent: (await answered) - tappedAt };
  });
  const common = { unit: "ms", baseline, against: "a bare server's synced write" };
  report({
    what: "Agent asks, to card drawn",
    value: median(rounds.map(({ toCard }) => toCard)),
    ...common,
    target: { most: 25 },
  });
  report({
    what: "Tap, to agent has the answer",
    value: median(rounds.map(({ toAgent }) => toAgent)),
    ...common,
    target: { mostTimes: 4 },
  });
}

async function underLoad(rig: PuppetRelay, turn: PuppetTurn): Promise<void> {
  const { relay } = rig;
  const headers = { authorization: `Bearer ${relay.token}` };
  const socket = new WebSocket(`${relay.url.replace("http", "ws")}/api/live`, { headers });
  let next = Promise.withResolvers<Card>();
  socket.onmessage = ({ data }) => {
    for (const event of JSON.parse(data).events ?? [])
      if (event.type === "card_opened") next.resolve(event.card);
  };
  async function once(round: number): Promise<number> {
    await Bun.sleep(17);
    next = Promise.withResolvers();
    const askedAt = clock();
    const answered = ask(turn, `Round ${round}?`);
    const body = JSON.stringify({ id: crypto.randomUUID(), choices: ["Yes"] });
    await fetch(`${relay.url}/api/cards/${(await next.promise).id}/answer`, {
      method: "POST",
      headers,
      body,
    });
    return (await answered) - askedAt;
  }

  const baseline = median(await repeat(500, once));
  const streams = await repeat(30, () => rig.begin());
  using running = new DisposableStack();
  running.defer(() => socket.close());
  for (const { id } of streams.slice(0, 5))
    running.use(await openLive(relay.url, headers)).send({ type: "open", conversationId: id });
  for (const stream of streams) {
    await Bun.sleep(50 / streams.length);
    running.adopt(
      setInterval(() => stream.turn.say("Some more words. "), 50),
      clearInterval,
    );
  }
  await Bun.sleep(3000);
  const value = percentile(await repeat(1000, once), 0.99);
  const what = "Ask and answer over the API while 30 conversations stream to 5 devices, 99th percentile";
  report({ what, value, unit: "ms", baseline, against: "the idle median", target: { mostTimes: 10 } });
}
