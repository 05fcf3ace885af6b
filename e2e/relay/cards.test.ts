import { afterAll, expect, test } from "bun:test";
import { TIMEOUT_LINE } from "../../shared/cards/cards.ts";
import { connectAgent } from "../rigs/agent-client.ts";
import { choose } from "../rigs/api-client.ts";
import { signInDevice } from "../rigs/device.ts";
import { openLive } from "../rigs/live-client.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

const rig = await startPuppetRelay({ steers: true });
const { relay, puppet, begin } = rig;
const agent = await connectAgent(relay);
afterAll(async () => {
  await agent.close();
  await rig.close();
});

const post = (card, answer: object) =>
  relay.request("POST", `/api/cards/${card.id}/answer`, { id: crypto.randomUUID(), ...answer });

test("two questions come one at a time; ticks are sent in the card's order with the text last", async () => {
  const asked = agent.ask(
    {
      question: "Which database?",
      note: "No migrations yet",
      options: [{ label: "PostgreSQL", description: "Needs a server" }, "SQLite"],
      multiSelect: false,
    },
    { question: "Which extras? Select all that apply", options: ["Auth", "Search", "Mail"] },
  );
  const first = await relay.untilCard();
  expect(await relay.cards()).toMatchObject([
    {
      note: "No migrations yet",
      multiSelect: false,
      canSelectSeveral: false,
      blocking: true,
      step: { number: 1, of: 2 },
    },
  ]);
  expect(Date.parse(first.expiresAt) - Date.parse(first.createdAt)).toBe(8 * 3600_000);
  for (const misfit of [{}, { text: "  " }, { choices: ["MySQL"] }, { choices: ["PostgreSQL", "SQLite"] }]) {
    expect((await post(first, misfit)).status).toBe(422);
  }
  await relay.answer(first, { choices: [" sqlite "] });

  const second = await relay.untilCard();
  expect(second).toMatchObject({ multiSelect: true, canSelectSeveral: true });
  await relay.answer(second, { choices: ["Mail", "Auth"], text: "and <b>logs</b>" });
  expect((await asked).structuredContent?.answers?.map(({ answer }) => answer)).toEqual([
    "SQLite",
    "Auth, Mail, and <b>logs</b>",
  ]);
  expect((await relay.history()).slice(0, 2)).toMatchObject([
    { id: second.id, answeredBy: "Test script", delivery: "delivered" },
    { id: first.id, answer: "SQLite", delivery: "delivered" },
  ]);
});

test("a form is checked by the relay, stays open until it fits, and gives the agent typed values", async () => {
  const properties = {
    port: { type: "integer", minimum: 1024 },
    ratio: { type: "number" },
    env: { title: "Environment", enum: ["dev", "prod"], default: "dev" },
  };
  const asked = agent.ask({
    question: "Settings?",
    form: { type: "object", properties, required: ["port"] },
  });
  const card = await relay.untilCard();
  const refused = await post(card, { values: { env: "moon" } });
  expect([refused.status, refused.body.error.message]).toEqual([
    422,
    "Port is required; Environment: value not allowed",
  ]);
  expect((await post(card, { text: "8080" })).status).toBe(422);
  await relay.answer(card, { values: { port: "８０８０ ", ratio: "1,5", other: 1 } });
  expect((await asked).structuredContent?.answers?.[0].values).toEqual({
    port: 8080,
    ratio: 1.5,
    env: "dev",
  });
});

test("of Allow and Deny sent at once, one wins and the other is told which; a repeat of the winner succeeds", async () => {
  const { id, turn } = await begin();
  const permission = turn.askToRun("make deploy");
  const card = await relay.untilCard(id);
  expect(card).toMatchObject({ kind: "approval", detail: "make deploy", asker: "Puppet", mode: "agent" });
  expect((await post(card, { text: "yes" })).status).toBe(422);

  const senders = [
    { device: await signInDevice(relay, "Phone"), effect: "allow" },
    { device: await signInDevice(relay, "Laptop"), effect: "deny" },
  ].map(({ device, effect }) => {
    const body = { id: crypto.randomUUID(), ...choose(card, effect) };
    return { effect, send: () => device.request("POST", `/api/cards/${card.id}/answer`, body) };
  });
  const results = await Promise.all(senders.map(({ send }) => send()));
  const won = results.findIndex(({ status }) => status === 200);
  const { answer, answeredBy } = results[won].body;
  expect(results[1 - won]).toMatchObject({
    status: 409,
    body: { error: { code: "card_closed", card: { answer, answeredBy } } },
  });
  expect(await permission).toBe(senders[won].effect);
  expect((await senders[won].send()).body).toEqual(results[won].body);
  turn.end();
});

test("the reason for a denial reaches the agent in the owner's words", async () => {
  const { id, turn } = await begin();
  const permission = turn.askToRun("rm -rf data");
  const card = await relay.untilCard(id);
  await relay.answer(card, choose(card, "deny", 'Not "data": use /tmp/scratch'));
  expect(await permission).toBe("deny");
  const told = await puppet.nextTurn();
  expect(told.text).toContain('Not "data": use /tmp/scratch');
  told.end();
});

test("a command allowed for the conversation passes there after a restart, asks elsewhere, and can be revoked", async () => {
  const { id, turn } = await begin();
  const first = turn.askToRun("bun test");
  const card = await relay.untilCard(id);
  expect(card.choices.find(({ effect }) => effect === "allow_conversation")?.description).toContain(
    "this very command",
  );
  const [stored] = relay.query(
    "SELECT body ->> 'action' AS action FROM requests WHERE conversation_id = ?",
    id,
  );
  expect(JSON.parse(stored.action)).toMatchObject({ source: "agent", name: "execute", command: "bun test" });
  await relay.answer(card, choose(card, "allow_conversation"));
  await first;
  await relay.restart();
  expect(await turn.askToRun("bun test")).toBe("allow");

  async function expectCard(conversationId: string, permission: Promise<string>) {
    const again = await relay.untilCard(conversationId);
    await relay.answer(again, choose(again, "deny"));
    expect(await permission).toBe("deny");
  }
  await expectCard(id, turn.askToRun("bun test; rm -rf ~"));
  const other = await begin();
  await expectCard(other.id, other.turn.askToRun("bun test"));

  const { grants } = await relay.api("GET /api/grants");
  expect(grants).toMatchObject([{ conversationId: id, covers: expect.stringContaining("bun test") }]);
  await relay.api("DELETE /api/grants/:id", { params: { id: grants[0].id } });
  await expectCard(id, turn.askToRun("bun test"));
  turn.end();
  other.turn.end();
});

test.each([
  ["Stop", ({ id }) => relay.stop(id), "The turn was stopped."],
  ["a failure", ({ turn }) => turn.fail(-32603, "Overloaded"), "The turn failed."],
  ["the end of the turn", ({ turn }) => turn.end(), "The agent ended its turn without waiting."],
])("%s closes a card on every device", async (_, end, reason) => {
  using socket = await (await signInDevice(relay)).openLive();
  const begun = await begin();
  await using tools = await begun.turn.tools();
  const asked = tools.ask({ question: "Well?" });
  const card = await relay.untilCard(begun.id);
  await end(begun);
  expect((await asked).isError).toBe(true);
  await until(() =>
    socket.events().some((event) => event.type === "card_settled" && event.card.id === card.id),
  );
  expect((await post(card, { text: "Late" })).body.error).toMatchObject({
    code: "card_closed",
    card: { status: "closed", reason },
  });
});

test("a message steers into the turn, but waits while a card is open", async () => {
  const { id, turn } = await begin();
  await relay.send(id, "Also the docs", { delivery: "steer" });
  expect(await until(() => turn.steers[0])).toContain("Also the docs");

  await using tools = await turn.tools();
  const asked = tools.ask({ question: "Well?" });
  const card = await relay.untilCard(id);
  await relay.send(id, "And the tests", { delivery: "steer" });
  expect((await relay.items(id)).at(-1)).toMatchObject({ text: "And the tests", status: "queued" });
  await relay.answer(card, { text: "Yes" });
  await asked;
  expect(await until(() => turn.steers[1])).toContain("And the tests");

  await until(async () => (await relay.items(id)).at(-1).status === "steered");
  const prompts = puppet.turns.length;
  await relay.stop(id);
  await relay.untilState(id, "idle");
  expect((await relay.items(id)).flatMap((item) => item.status ?? [])).toEqual([
    "sent",
    "stopped",
    "stopped",
  ]);
  expect(puppet.turns).toHaveLength(prompts);
});

test("a form can be declined, whoever asks it, and the turn goes on", async () => {
  const form = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
  const { id, turn } = await begin();
  const elicited = turn.request("elicitation/create", {
    mode: "form",
    message: "Legal name?",
    requestedSchema: form,
  });
  const card = await relay.untilCard(id);
  expect((await post(card, { decline: true, values: { name: "Ada" } })).status).toBe(422);
  await relay.answer(card, { decline: true });
  expect((await elicited).result).toEqual({ action: "decline" });
  await relay.untilState(id, "working");

  const asked = agent.ask({ question: "Name?", form });
  await relay.answer(await relay.untilCard(), { decline: true, text: "Not yours to know" });
  expect((await asked).structuredContent?.answers).toEqual([
    { question: "Name?", answer: "Declined to answer: Not yours to know", declined: true },
  ]);
});

test("words beside a plan's Stop start nothing, and wait as a held message", async () => {
  const { id, turn } = await begin("Plan it", { mode: "plan" });
  turn.say("1. Paint");
  turn.end();
  const card = await relay.untilCard(id);
  await relay.answer(card, choose(card, "stop", "Not before spring"));
  expect(await relay.conversation(id)).toMatchObject({ state: "idle", hold: "stopped" });
  expect((await relay.items(id)).at(-1)).toMatchObject({ text: "Not before spring", status: "queued" });
});

test("an approval shows its invisible characters in the card, the grant and the history", async () => {
  const { id, turn } = await begin();
  const rawInput = { command: "cat \u202etxt.hs", description: "Only\u200b looks" };
  const asked = turn.askPermission({ title: "cat", kind: "execute", rawInput });
  const card = await relay.untilCard(id);
  expect(card).toMatchObject({ detail: "cat \\u{202e}txt.hs", note: "Only\\u{200b} looks" });
  await relay.answer(card, choose(card, "allow_conversation"));
  await asked;
  const grants = await relay.api("GET /api/grants", { query: { conversationId: id } });
  for (const shown of [card.choices, grants, (await relay.history())[0]]) {
    expect(JSON.stringify(shown)).toContain("cat \\\\u{202e}txt.hs");
  }
});

test("an approval of 8 MB reaches devices in a few kilobytes, programs whole, and can be read in parts", async () => {
  const headers = { authorization: `Bearer ${relay.token}` };
  const { id, turn } = await begin("Go", { mode: "ask" });
  using early = await openLive(relay.url, headers);
  const newText = Array.from({ length: 200_000 }, () => `${crypto.randomUUID()} 🎉\n`).join("");
  const call = {
    toolCallId: "big",
    title: "Write big.txt",
    kind: "edit",
    content: [{ type: "diff", path: "big.txt", newText }],
  };
  turn.update({ sessionUpdate: "tool_call", ...call });
  const asked = turn.askPermission(call);
  const whole = await relay.untilCard(id);
  expect(whole.detail?.length).toBeGreaterThan(8_000_000);

  using late = await openLive(relay.url, headers);
  const brief = (await until(() => late.frames[0])).cards.find((card) => card.id === whole.id);
  let read = brief.detail;
  for (let part = 2; part <= brief.detailParts; part++) {
    read += (await relay.api("GET /api/cards/:id/detail", { params: { id: whole.id }, query: { part } }))
      .text;
  }
  expect(read === whole.detail).toBe(true);

  const receipt = await relay.answer(whole, choose(whole, "allow"));
  expect(await asked).toBe("allow");
  await until(() => JSON.stringify(early.frames).includes("card_settled"));
  for (const sent of [early.frames, late.frames, receipt, await relay.history(), await relay.items(id)]) {
    expect(JSON.stringify(sent).length).toBeLessThan(100_000);
  }
});

test("expiry holds across a restart: earlier answers stand, later questions are skipped, an approval is denied", async () => {
  const { id, turn } = await begin();
  await using tools = await turn.tools();
  const asked = tools.ask({ question: "One?" }, { question: "Two?" }, { question: "Three?" });
  const first = await relay.untilCard(id);
  await relay.api("PATCH /api/settings", { body: { cardTimeoutSeconds: 1 } });
  await relay.answer(first, { text: "Yes" });
  const permission = turn.askToRun("make");
  await relay.restart();

  expect((await asked).structuredContent).toEqual({
    answers: [
      { question: "One?", answer: "Yes" },
      { question: "Two?", answer: TIMEOUT_LINE },
    ],
    timedOut: true,
  });
  expect(await permission).toBe("deny");
  const told = await until(() => puppet.turns.find(({ text }) => text.includes("(make)"))?.text);
  expect(told).toStartWith("Nobody answered your request");
  expect((await relay.history()).slice(0, 3).map(({ status }) => status)).toEqual([
    "expired",
    "expired",
    "answered",
  ]);
});
