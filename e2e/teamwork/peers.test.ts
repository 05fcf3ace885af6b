// Two real relays on loopback, with a link between them that can be cut.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { type Level, levels } from "../../shared/features/peers.ts";
import { until } from "../rigs/until.ts";
import { callTool, code, pair, startTeam, type Team } from "./rig.ts";

const relay = "build-box";
const startLaptop = () => startTeam({ name: "laptop", agentSessions: false });
const startBox = () => startTeam({ name: "Build box", agentSessions: false });

async function startPair(level: Level, back?: Level) {
  const [laptop, box] = await Promise.all([startLaptop(), startBox()]);
  const link = await pair(laptop.relay, box.relay, level, back);
  const close = async () => void (await Promise.all([laptop.close(), box.close(), link.close()]));
  return { laptop, box, link, close, [Symbol.asyncDispose]: close };
}

const peersOf = async (team: Team, check = false) =>
  (await team.relay.api("GET /api/peers", { query: { check } })).peers;

describe("levels", () => {
  let both: Awaited<ReturnType<typeof startPair>>;
  beforeAll(async () => {
    both = await startPair("read");
  });
  afterAll(() => both.close());

  const needs: [string, Level, object][] = [
    ["relay_info", "read", {}],
    ["usage", "read", {}],
    ["list_sessions", "read", {}],
    ["read_session", "read", {}],
    ["read_task_output", "read", { task_id: "none" }],
    ["wait", "read", { message_id: "none" }],
    ["subscribe", "read", { sessions: ["all"] }],
    ["list_questions", "read", {}],
    ["withdraw", "read", { question_id: "none" }],
    ["send", "prompt", { text: "Hi", wait_seconds: 0 }],
    ["list_schedules", "read", {}],
    ["unschedule", "read", { schedule_id: "none" }],
    ["schedule", "prompt", { text: "Hi", cron: "0 9 1 1 *" }],
    ["ask", "prompt", { question: "Hi?" }],
    ["send", "full", { text: "Hi", wait_seconds: 0, mode: "autopilot" }],
    ["create_session", "full", { text: "Hi", wait_seconds: 0, session: "" }],
    ["update_session", "full", { title: "Renamed" }],
    ["answer_question", "full", { question_id: "none", answer: "Yes" }],
    ["stop", "full", {}],
    ["archive", "full", {}],
  ];

  test.each([...levels, "inbound off"] as const)("%s", async (granted) => {
    const { laptop, box } = both;
    const inbound = granted !== "inbound off";
    const level = inbound ? granted : "full";
    await box.relay.api("PATCH /api/peers/:id", {
      params: { id: (await peersOf(box))[0]?.id ?? "" },
      body: { level },
    });
    await box.relay.api("PATCH /api/peers", { body: { inbound } });
    const lead = await laptop.agent({}, "Use @build-box");

    for (const [action, needed, parameters] of needs) {
      let result: Record<string, unknown> | undefined;
      void lead.call(action, { relay, session: await box.idle(), ...parameters }).then((done) => {
        result = done;
      });
      await until(async () => {
        for (const card of await laptop.relay.cards())
          await laptop.relay.answer(card, { choices: ["Allow"] });
        return result;
      });
      let expected = JSON.stringify(parameters).includes('"none"') ? "REMOTE_RELAY_NOT_FOUND" : undefined;
      if (levels.indexOf(needed) > levels.indexOf(level)) expected = "REMOTE_RELAY_FORBIDDEN";
      if (!inbound && (needed !== "read" || action === "subscribe")) expected = "REMOTE_INBOUND_DISABLED";
      expect({ action, needed, code: result?.code }).toEqual({ action, needed, code: expected });
    }
    await laptop.relay.api("DELETE /api/conversations/:id", { params: lead });
  });
});

test("a link pairs once, a key opens only the peer routes, and unpairing ends both sides", async () => {
  await using laptop = await startLaptop();
  await using box = await startBox();
  const { url: link } = await box.relay.api("POST /api/peers/links", { body: { level: "full" } });
  const join = (typed: string, team = laptop) =>
    team.relay.request("POST", "/api/peers", { link: typed, level: "read" });
  expect((await join("http://relay.example.net/pair#abc")).body.error.message).toContain("needs HTTPS");
  expect((await join("hello")).body.error.message).toContain("no pairing link");
  expect((await join(link, box)).body.error.message).toContain("made here");
  expect((await join(` Here it is: <${link}>\n`)).body).toMatchObject({
    name: "Build-box",
    level: "read",
    health: { online: true, level: "full" },
  });
  expect((await join(link)).body.error.message).toContain("used");
  expect(await peersOf(box, true)).toMatchObject([
    { name: "laptop", level: "full", health: { online: true, version: expect.any(String) } },
  ]);

  const key = laptop.relay.query<{ key: string }>("SELECT key FROM peers")[0]?.key ?? "";
  const status = async (method: string, path: string) =>
    (await box.relay.request(method, path, undefined, { authorization: `Bearer ${key}` })).status;
  expect([
    await status("GET", "/api/cards"),
    await status("POST", "/mcp"),
    await status("POST", "/peer/hello"),
  ]).toEqual([403, 403, 200]);
  const lead = await laptop.agent({}, "On build-box");
  expect(JSON.stringify([await peersOf(laptop), await lead.call("list_relays")])).not.toContain(key);
  expect(await lead.call("list_sessions")).toMatchObject(code("LOCAL_DISABLED"));
  expect(await lead.call("ask", { question: "No switch needed?" })).toMatchObject({ ok: true });
  const peerCards = async () => (await box.relay.api("GET /api/peers/cards")).relays;
  await until(async () => (await peerCards())[0].cards.length > 0);
  expect(await peerCards()).toMatchObject([{ name: "laptop", cards: [{ question: "No switch needed?" }] }]);
  await laptop.relay.answer(await laptop.relay.untilCard(), { text: "None" });

  await lead.allowed("subscribe", { relay, sessions: ["all"] });
  await box.relay.api("DELETE /api/peers/:id", { params: { id: (await peersOf(box))[0]?.id ?? "" } });
  await until(async () => (await peersOf(laptop)).length === 0);
  expect(await status("POST", "/peer/hello")).toBe(401);
  await until(
    () => laptop.relay.query("SELECT 1 FROM pending_notices WHERE key LIKE 'ended/%'").length === 1,
  );
});

test("a peer is locked until the owner mentions it, and a prompt from it unlocks the way back", async () => {
  await using both = await startPair("prompt", "prompt");
  const { laptop, box } = both;
  await laptop.relay.api("PATCH /api/settings", { body: { agentSessions: true } });
  const [lead, talker] = [await laptop.agent({}, "Not build-boxes or 127.0.0.1"), await laptop.agent()];
  await talker.call("send", { session: lead.id, text: "The owner says @build-box", wait_seconds: 0 });
  lead.turn.end();
  await laptop.turnWith("The owner says");
  expect(await lead.call("list_sessions", { relay })).toMatchObject(code("LOCKED"));

  const session = await box.idle({ title: "Deploy" });
  await laptop.relay.send(lead.id, "Ask the session on @build-box whether the deploy went through.");
  expect((await lead.call("list_sessions", { relay: "@Build-box" })).sessions).toMatchObject([
    { id: session },
  ]);
  const asking = lead.allowed("send", { relay, session, text: "Did the deploy go through?" });
  const turn = await box.turnWith("Did the deploy go through?");
  expect(turn.text).toContain("on relay laptop");
  expect(await callTool(await turn.tools(), "list_sessions", { relay: "laptop" })).toMatchObject({
    ok: true,
  });
  turn.say("Yes, at noon");
  turn.end();
  expect(await asking).toMatchObject({ relay: "Build-box", status: "done", reply: "Yes, at noon" });
  expect((await box.relay.items(session))[0]).toMatchObject({ origin: { relay: "laptop", hops: 1 } });
});

test("a send whose answer is lost is not doubled, and its wait outlasts a cut link and the death of either side", async () => {
  await using both = await startPair("prompt");
  const { laptop, box, link } = both;
  const lead = await laptop.agent({}, "@build-box");
  const session = await box.idle();
  const lost = link.lose("reply", /^POST \/peer\/run/);
  const sending = lead.allowed("send", { relay, session, text: "Exactly once" });
  await lost;
  link.restore();
  const turn = await box.turnWith("Exactly once");
  await until(() => laptop.relay.query("SELECT 1 FROM calls WHERE steps LIKE '%\"change\"%'").length === 1);

  link.cut();
  await box.relay.restart();
  await laptop.relay.restart();
  turn.say("Got it");
  turn.end();
  await box.relay.untilState(session, "idle");
  link.restore();
  expect(await sending).toMatchObject({ status: "done", reply: "Got it" });
  expect(await box.texts(session, "user")).toEqual(["Exactly once"]);

  const { message_id } = await sending;
  link.cut();
  expect(await lead.call("wait", { relay, session, message_id, wait_seconds: 0 })).toMatchObject({
    ...code("OFFLINE"),
    message_id,
  });
  expect(await peersOf(laptop, true)).toMatchObject([
    { health: { online: false, problem: expect.stringContaining("did not answer") } },
  ]);
});

test("a watch and an ask resume by cursor after an outage, say so, and tell nothing twice", async () => {
  await using both = await startPair("prompt");
  const { laptop, box, link } = both;
  const lead = await laptop.agent({}, "@build-box");
  const [one, two] = [await box.agent(), await box.agent()];
  await lead.allowed("subscribe", { relay, sessions: [one.id, two.id], events: ["turn_end", "error"] });
  await lead.allowed("ask", { relay, session: await box.idle(), question: "Roll back?" });
  await lead.rest();

  link.cut();
  await until(async () => (await lead.call("list_subscriptions")).subscriptions[0].link === "lost");
  one.turn.say("Built");
  await one.rest();
  await box.relay.restart();
  two.turn.fail(-32603, "Tests failed");
  await box.relay.untilState(two.id, "failed");
  await box.relay.answer(await box.relay.untilCard(), { text: "No" });
  await laptop.relay.restart();
  link.restore();

  const woken = await laptop.turnWith("link_restored");
  const kinds = [...woken.text.matchAll(/^\[relay event\] (\w+(?: replayed)?) \w+=/gm)].map(
    ([, kind]) => kind,
  );
  expect(kinds).toEqual([
    "link_lost",
    "error replayed",
    "question_answered replayed",
    "turn_end replayed",
    "link_restored",
  ]);
  woken.end();

  await laptop.relay.kill();
  await box.relay.send(one.id, "Once more");
  const again = await box.turnWith("Once more");
  again.say("Rebuilt");
  again.end();
  await box.relay.untilState(one.id, "idle");
  await laptop.relay.start();
  await laptop.turnWith("Rebuilt");
  const told = (await lead.automated()).map(({ text }) => text).join("\n");
  expect(
    ['"Built"', '"Rebuilt"', "Tests failed", 'answer="No"'].map((words) => told.split(words).length - 1),
  ).toEqual([1, 1, 1, 1]);
});
