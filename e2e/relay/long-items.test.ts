// Pages of items are bounded in bytes, and nothing is lost by that.
import { afterAll, expect, test } from "bun:test";
import { limits } from "../../shared/http/limits.ts";
import { openLive } from "../rigs/live-client.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { numbered, writePast } from "../search/history.ts";

const rig = await startPuppetRelay({ config: { agentSessions: true } });
const { relay, puppet } = rig;
afterAll(rig.close);

const id = crypto.randomUUID();
const messages = numbered(7, (number) => `${number} `.padEnd(900_000, "-"));
writePast(relay.home, [{ id, title: "Logs", messages }]);
const numbersOf = (items) => items.map(({ text }) => Number.parseInt(text, 10));

test("a page ends at its bytes and says so, and `before` reaches every item whole", async () => {
  const pageBefore = (before?: string) =>
    relay.api("GET /api/conversations/:id/items", { params: { id }, query: { limit: 500, before } });
  const last = await pageBefore();
  expect([numbersOf(last.items), last.hasOlder]).toEqual([[4, 5, 6, 7], true]);
  expect(JSON.stringify(last).length).toBeLessThan(limits.pageBytes);
  const first = await pageBefore(last.items[0].id);
  expect(first.hasOlder).toBe(false);
  expect([...first.items, ...last.items].map(({ text }) => text)).toEqual(messages);

  const excerpt = await relay.api("GET /api/conversations/:id/excerpt", {
    params: { id },
    query: { at: first.items[1].id },
  });
  expect([numbersOf(excerpt.items), excerpt.hasOlder]).toEqual([[2, 3], true]);
});

test("an agent reads all of them by its cursor", async () => {
  const { turn } = await rig.begin();
  const tools = await turn.tools();
  const read = [];
  let before: string | undefined;
  do {
    const input = { action: "read_session", relay: "this", session: id, last: 50, before };
    const { structuredContent } = await tools.call("relay_tool", input);
    read.unshift(...structuredContent.messages);
    before = structuredContent.olderCursor;
  } while (before);
  expect(numbersOf(read)).toEqual([1, 2, 3, 4, 5, 6, 7]);
});

test("a long message waits through a restart, and reaches the agent and each device whole", async () => {
  const headers = { authorization: `Bearer ${relay.token}` };
  const { id, turn } = await rig.begin();
  const [{ cursor }] = relay.query("SELECT max(cursor) AS cursor FROM events");
  const text = messages[0];
  await relay.send(id, text);
  await relay.restart();

  using device = await openLive(relay.url, headers);
  device.send({ type: "open", conversationId: id, cursor });
  await device.roundTrip();
  const caughtUp = device.frames.at(-2);
  expect(caughtUp.items.at(-1)).toMatchObject({ text, status: "queued" });

  turn.end();
  const next = await puppet.nextTurn();
  expect(next.text).toBe(text);
  next.say("Read");
  const shown = () =>
    device.frames
      .flatMap((frame) => (frame.type === "transcript_events" ? frame.events : []))
      .flatMap((event) => (event.type === "item" ? event.item.text : []));
  await until(() => shown().includes("Read"));
  expect(shown()).toEqual([text, "Read"]);
});
