// One sign-in for several machines: real relays on loopback, with links that can be cut. The tests share the relays, in order.
import { afterAll, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { type Machine, machinePath } from "../../shared/features/peers.ts";
import { edenClient, Unreachable } from "../../shared/http/client.ts";
import { CLOSE_REVOKED } from "../../shared/sync/live.ts";
import { pushTopics } from "../../shared/sync/push.ts";
import { openTerminal } from "../jobs/terminal-client.ts";
import { connectAgent } from "../rigs/agent-client.ts";
import { createApiClient } from "../rigs/api-client.ts";
import { signInDevice } from "../rigs/device.ts";
import { openLive } from "../rigs/live-client.ts";
import { startPushService } from "../rigs/push-service.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { silence } from "../workspace/rig.ts";
import { code, pair, startTeam } from "./rig.ts";

const service = startPushService();
const [desk, laptop, third] = await Promise.all([
  startTeam({ name: "desk", ...service.config }),
  startTeam({ name: "laptop" }),
  startRelay({ config: { name: "third", ...service.config } }),
]);
const home = desk.relay;
const links = [await pair(home, laptop.relay, "full", "read")];
afterAll(async () => {
  await Promise.all([desk.close(), laptop.close(), third.close(), ...links.map((each) => each.close())]);
  service.stop();
});

const id: string = links[0]?.peer.id;
const base = machinePath(id);
const through = createApiClient(home.url + base, home.token, laptop.relay.folder);
const owner = { authorization: `Bearer ${home.token}` };
const [pixel, tablet] = [await subscribed(home, "Pixel é"), await subscribed(home, "Tablet", true)];

async function subscribed(relay: TestRelay, name: string, hideText = false) {
  const [device, endpoint] = [await signInDevice(relay, name), service.subscribe()];
  await device.request("PUT", "/api/push/subscription", {
    ...endpoint.subscription,
    topics: pushTopics.filter((topic) => topic !== "finished"),
    hideText,
  });
  return { ...device, ...endpoint };
}

async function pairAgain(devices: { there?: boolean; back?: boolean } = { there: true }) {
  const link = await pair(home, laptop.relay, "full", devices.back ? "read" : undefined, devices);
  links.push(link);
  return link;
}

const peersOf = async (relay: TestRelay) => (await relay.api("GET /api/peers")).peers;
const peerNamed = async (relay: TestRelay, wanted: string) =>
  (await peersOf(relay)).find(({ name }) => name === wanted);
const openThrough = (headers: Record<string, string> = pixel.headers) => openLive(home.url + base, headers);
const patchPeer = async (relay: TestRelay, name: string, body: object) =>
  relay.request("PATCH", `/api/peers/${(await peerNamed(relay, name)).id}`, body);

async function untilMachine(matches: (machine: Machine) => unknown): Promise<Machine> {
  using live = await openLive(home.url, owner);
  const latest = () =>
    [live.frames[0], ...live.events()].findLast((each) => each?.machines)?.machines.others[0];
  return await until(() => matches(latest()) && latest(), matches.toString());
}

/** A card on the laptop, and the answer that its agent gets. */
async function ask(question: string) {
  const agent = await laptop.agent({ title: "Deploy" });
  const result = agent.tools.ask({ question, options: ["Yes", "No"] });
  return { agent, result, card: await laptop.relay.untilCard(agent.id) };
}

const answerAs = (device: typeof pixel, cardId: string) =>
  device.request("POST", `${base}/api/cards/${cardId}/answer`, { id: crypto.randomUUID(), choices: ["Yes"] });

test("without the grant a peer's cards are counted, and nothing is passed on or pushed", async () => {
  expect(links[0]?.peer).toMatchObject({ devicesHere: false, devicesThere: false });
  const { card } = await ask("Counted?");
  const machine = await untilMachine(({ cards }) => cards.length > 0);
  expect(machine).toMatchObject({
    id,
    name: "laptop",
    devices: false,
    state: "online",
    cards: [{ question: "Counted?" }],
  });
  expect((await signInDevice(home, "New")).snapshot.machines).toEqual({ name: "desk", others: [machine] });
  expect((await pixel.request("GET", `${base}/api/cards`)).status).toBe(403);
  expect((await pixel.request("GET", `${machinePath("nobody")}/api/cards`)).status).toBe(404);
  expect(await (await openThrough()).closed).toBe(CLOSE_REVOKED);
  expect((await patchPeer(laptop.relay, "desk", { devicesHere: true })).body.error.message).toContain(
    "pair the relays again",
  );
  expect(
    (await home.request("POST", "/api/peers", { link: "x", devices: true })).body.error.message,
  ).toContain("`level`");
  await laptop.relay.answer(card, { choices: ["No"] });
  await untilMachine(({ cards }) => cards.length === 0);
  expect(pixel.received).toEqual([]);
});

test("with it, conversations, files, uploads, changes and terminals work through the home relay", async () => {
  expect((await pairAgain()).peer).toMatchObject({ devicesHere: false, devicesThere: true, level: "read" });
  expect(await peersOf(laptop.relay)).toMatchObject([{ devicesHere: true, devicesThere: false }]);
  const { folder } = laptop.relay;
  Bun.spawnSync(["git", "init", "-q"], { cwd: folder, env: laptop.relay.env });
  using live = await openThrough();
  const conversation = await through.createConversation("puppet", { title: "From afar" });
  const at = `${home.url}${base}/api/conversations/${conversation.id}`;
  await until(() => live.events().some(({ type }) => type === "conversation"));

  const bytes = crypto.getRandomValues(new Uint8Array(60_000));
  const big = Buffer.concat(Array(200).fill(bytes));
  const uploadId = crypto.randomUUID();
  const put = await fetch(`${at}/uploads/${uploadId}?name=a%20b.bin`, {
    method: "PUT",
    headers: pixel.headers,
    body: big,
  });
  expect(await put.json()).toMatchObject({ name: "a b.bin", size: big.length });
  const misplaced = { method: "PUT", headers: pixel.headers, body: big };
  expect(
    (await fetch(`${home.url}${base}/api/conversations/none/uploads/${uploadId}?name=a`, misplaced)).status,
  ).toBe(404);
  expect((await fetch(`${at}/messages`, { ...misplaced, method: "POST" })).status).toBe(413);
  const whole = await fetch(`${at}/uploads/${uploadId}`, { headers: pixel.headers });
  expect(big.equals(await whole.bytes())).toBe(true);
  const part = await fetch(`${at}/uploads/${uploadId}`, {
    headers: { ...pixel.headers, range: "bytes=10-19" },
  });
  expect([
    part.status,
    part.headers.get("content-range"),
    part.headers.get("content-length"),
    await part.bytes(),
  ]).toEqual([206, `bytes 10-19/${big.length}`, "10", bytes.slice(10, 20)]);
  const again = await fetch(`${at}/uploads/${uploadId}`, {
    headers: { ...pixel.headers, "if-none-match": whole.headers.get("etag") ?? "" },
  });
  expect(again.status).toBe(304);

  await through.send(conversation.id, "Draw it", { attachments: [uploadId] });
  (await laptop.turnWith("Draw it")).end();
  writeFileSync(
    join(folder, "a.svg"),
    `<svg xmlns="http://www.w3.org/2000/svg">${"<g/>\n".repeat(999)}</svg>`,
  );
  const picture = await fetch(`${at}/file/content?path=a.svg`, { headers: pixel.headers });
  expect([picture.headers.get("content-type"), picture.headers.get("content-security-policy")]).toEqual([
    "image/svg+xml",
    expect.stringMatching(/^sandbox;/),
  ]);
  const sound = silence(400);
  writeFileSync(join(folder, "long.wav"), sound);
  const played = await fetch(`${at}/file/content?path=long.wav`, {
    headers: { ...pixel.headers, range: `bytes=2-${sound.length - 1}` },
  });
  const length = Number(played.headers.get("content-length"));
  expect(played.headers.get("content-range")).toBe(`bytes 2-${length + 1}/${sound.length}`);
  expect(sound.subarray(2, length + 2).equals(await played.bytes())).toBe(true);
  const text = await fetch(`${at}/file?path=a.svg`, { headers: owner });
  expect(text.status).toBe(200);
  const diff = await fetch(`${at}/diff?scope=uncommitted&path=a.svg`, {
    headers: { ...owner, "accept-encoding": "gzip" },
    decompress: false,
  });
  expect(diff.headers.get("content-encoding")).toBe("gzip");
  expect(JSON.parse(new TextDecoder().decode(Bun.gunzipSync(await diff.bytes()))).file.path).toBe("a.svg");

  const job = await through.api("POST /api/conversations/:id/shell", { params: conversation });
  using terminal = await openTerminal({ url: home.url + base }, job.id, pixel.headers);
  terminal.type("echo got-$((6 * 7))\r");
  await terminal.shows("got-42");
  await patchPeer(laptop.relay, "desk", { devicesHere: false });
  expect([await terminal.closed, await live.closed]).toEqual([CLOSE_REVOKED, CLOSE_REVOKED]);
  await untilMachine(({ devices }) => !devices);
  expect((await pixel.request("GET", `${base}/api/cards`)).body.error.code).toBe("forbidden");
  await laptop.relay.api("POST /api/jobs/:id/stop", { params: job });
});

test("its cards are pushed once and only when no device looks, and the history names who answered", async () => {
  const link = await pairAgain();
  const own = await desk.agent();
  const asked = own.tools.ask({ question: "At home?" });
  await Promise.all([pixel.next(), tablet.next()]);

  const { card, result } = await ask("Ship it?");
  const shown = {
    type: "show",
    tag: card.id,
    path: `/c/${card.conversationId}?card=${card.id}`,
    openCards: 2,
  };
  expect((await pixel.next()).message).toEqual({
    ...shown,
    title: "laptop · Deploy",
    body: "Ship it?",
    card: {
      id: card.id,
      conversationId: card.conversationId,
      machineId: id,
      buttons: ["Yes", "No"],
      takesReply: true,
      cursor: expect.any(Number),
      whole: card,
    },
  });
  const hidden = (await tablet.next()).message;
  expect(JSON.stringify(hidden)).not.toContain("Ship it?");
  expect(hidden).toMatchObject({
    ...shown,
    title: "Beckon",
    card: { machineId: id, buttons: [] },
  });
  expect(await untilMachine(Boolean)).toMatchObject({ devices: true, cards: [] });
  await answerAs(pixel, card.id);
  expect((await result).structuredContent?.answers).toMatchObject([{ answer: "Yes" }]);
  expect((await laptop.relay.history())[0].answeredBy).toBe("Pixel é via desk");
  expect((await tablet.next()).message).toEqual({ type: "clear", tag: card.id, openCards: 1 });
  await home.answer(await home.untilCard(), { text: "Yes" });
  await asked;
  // The pixel's next push is about the card at home, so it got none for its own answer.
  expect((await pixel.next()).message.tag).not.toBe(card.id);

  link.cut();
  await untilMachine(({ state }) => state === "asleep");
  const missed = await ask("Missed?");
  const stored = "SELECT 1 FROM peer_pushes WHERE alert_id = ?";
  await until(() => laptop.relay.query(stored, missed.card.id).length);
  await laptop.relay.answer(missed.card, { choices: ["No"] });
  await until(() => laptop.relay.query(`${stored} AND subject IS NULL`, missed.card.id).length);
  link.restore();

  using live = await until(async () => {
    const opened = await openThrough();
    return opened.frames.length > 0 && opened;
  });
  live.send({ type: "presence", visible: true, idleMs: 0 });
  await live.roundTrip();
  const watched = await ask("Looking?");
  await until(() => live.events().some((event) => event.type === "card_opened"));
  live.send({ type: "seen", cursor: Number.MAX_SAFE_INTEGER });
  await until(() => laptop.relay.query("SELECT 1 FROM alerts WHERE stage = 'watched'").length);
  expect(pixel.received).toHaveLength(3);
  live.close();
  expect((await pixel.next()).message.tag).toBe(watched.card.id);

  // Revoking from the home relay's side takes the notification back, and the laptop hears of it when it wakes.
  link.cut();
  await patchPeer(home, "laptop", { devicesThere: false });
  expect((await pixel.next()).message).toMatchObject({ type: "clear", tag: watched.card.id });
  expect(await peerNamed(laptop.relay, "desk")).toMatchObject({ devicesHere: true });
  link.restore();
  await home.api("GET /api/peers", { query: { check: true } });
  await until(async () => !(await peerNamed(laptop.relay, "desk")).devicesHere);
  await laptop.relay.answer(watched.card, { choices: ["No"] });
});

test("the grant goes no further: not to agents, a third relay, or a revoked device", async () => {
  await pairAgain({ there: true, back: true });
  links.push(await pair(laptop.relay, third, "full", undefined, { there: true }));
  const thirdId = links.at(-1)?.peer.id;
  expect((await laptop.relay.request("GET", `${machinePath(thirdId)}/api/cards`)).status).toBe(200);
  for (const path of [`${machinePath(thirdId)}/api/cards`, "/api/peers", "/api/devices", "/api/push"])
    expect([path, (await pixel.request("GET", base + path)).status]).toEqual([path, 403]);
  for (const path of ["/api/../../../../../peer/cards", "/api/%2e%2e/peer/cards", "/api/..\\peer/cards"]) {
    const socket = connect(Number(new URL(home.url).port), "127.0.0.1");
    socket.write(
      `POST ${base}${path} HTTP/1.1\r\nhost: localhost\r\nauthorization: ${owner.authorization}\r\ncontent-length: 0\r\n\r\n`,
    );
    expect(String(await new Promise((resolve) => socket.once("data", resolve)))).toMatch(/^HTTP\/1.1 40[34]/);
    socket.destroy();
  }

  const lost = await signInDevice(home, "Lost");
  using live = await openThrough(lost.headers);
  await using asker = await connectAgent(third);
  const asking = asker.ask({ question: "Third?" });
  const card = await third.untilCard();
  await patchPeer(laptop.relay, "third", { name: "Renamed" });
  await until(() => third.query("SELECT 1 FROM peer_pushes WHERE taken").length);
  await live.roundTrip();
  expect(JSON.stringify(live.frames)).not.toMatch(/machines|Renamed/);
  expect(laptop.relay.query("SELECT 1 FROM peer_pushes WHERE instr(alert_id, ?)", card.id)).toEqual([]);
  await third.answer(card, { text: "No" });
  await asking;
  await lost.request("POST", "/api/signout");
  expect(await live.closed).toBe(CLOSE_REVOKED);

  await patchPeer(laptop.relay, "desk", { level: "read" });
  const agent = await desk.agent({}, "Use @laptop");
  const session = await laptop.idle();
  expect(await agent.call("stop", { relay: "laptop", session })).toMatchObject(code("FORBIDDEN"));
  const [{ key }] = home.query<{ key: string }>("SELECT key FROM devices_there");
  expect(JSON.stringify([await agent.call("list_relays"), await peersOf(home)])).not.toContain(key);
});

test("a sleeping machine fails fast as unreachable, and holds nothing else up", async () => {
  const link = await pairAgain();
  const client = edenClient(home.url + base, (url, init) => fetch(url, { ...init, headers: owner }));
  using live = await openThrough();
  link.swallowAll();
  const hanging = client("GET /api/cards").catch((error: unknown) => error);
  expect(await home.cards()).toEqual([]);
  expect(await hanging).toBeInstanceOf(Unreachable);
  expect(await live.closed).toBe(1013);
  expect(await untilMachine(Boolean)).toMatchObject({ state: "asleep", devices: true });
  link.cut();
  await home.restart();
  expect(await untilMachine(Boolean)).toMatchObject({ state: "asleep" });
  expect(await through.request("GET", "/api/cards")).toMatchObject({
    status: 503,
    body: { error: { code: "unreachable" } },
  });
  link.restore();
  await until(async () => (await through.request("GET", "/api/cards")).status === 200);
});

test("a backup brings back no revoked grant, on either side", async () => {
  await pairAgain({ there: true, back: true });
  const copy = (await laptop.relay.run("backup")).stdout.trim();
  const [{ key }] = home.query<{ key: string }>("SELECT key FROM devices_there");
  await home.kill();
  await patchPeer(laptop.relay, "desk", { devicesHere: false, devicesThere: false });
  await laptop.relay.kill("SIGTERM");
  expect(await laptop.relay.run("restore", copy)).toMatchObject({ code: 0 });
  await laptop.relay.start();
  expect(await peerNamed(laptop.relay, "desk")).toMatchObject({ devicesHere: false, devicesThere: false });
  expect(
    (await laptop.relay.request("GET", "/api/cards", undefined, { authorization: `Bearer ${key}` })).status,
  ).toBe(401);
  await home.start();
  await until(async () => (await peersOf(home)).every((peer) => !peer.devicesHere && !peer.devicesThere));
});

test("unpairing cleans up a relay that was asleep, whichever of them can reach the other", async () => {
  await pairAgain();
  const agent = await desk.agent({}, "Watch @laptop");
  await agent.allowed("subscribe", { relay: "laptop", sessions: ["all"] });
  await agent.allowed("subscribe", { sessions: ["all"] });
  await agent.allowed("stop", { relay: "laptop", session: await laptop.idle() });
  const covered = async () => (await home.api("GET /api/grants")).grants.map(({ covers }) => covers).join();
  expect(await covered()).toContain("laptop");

  await Promise.all([home.kill(), third.kill()]);
  for (const peer of await peersOf(laptop.relay))
    await laptop.relay.api("DELETE /api/peers/:id", { params: peer });
  // Only the third relay has no way to ask, so only it needs to be told.
  laptop.relay.query("DELETE FROM farewells WHERE name = 'desk'");
  await laptop.relay.restart();
  await Promise.all([home.start(), third.start()]);
  await until(async () => (await peersOf(home)).length + (await peersOf(third)).length === 0);
  expect(await covered()).toMatch(/^(?!.*laptop).*this relay/);
  for (const relay of [home, laptop.relay, third]) {
    const left =
      "SELECT 1 FROM credentials WHERE role LIKE 'peer%' UNION SELECT 2 FROM unlocks UNION SELECT 3 FROM watches WHERE peer_id NOT NULL";
    expect(relay.query(left)).toEqual([]);
  }
  await until(() => laptop.relay.query("SELECT 1 FROM farewells").length === 0);
  expect((await signInDevice(home)).snapshot.machines).toBeUndefined();
});
