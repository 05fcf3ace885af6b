// A paired relay that sends what no Beckon would, played by a server on loopback.
import { afterAll, expect, test } from "bun:test";
import { VERSION } from "../../server/platform/config/version.ts";
import { migrations } from "../../server/platform/store/migrations.ts";
import { machinePath } from "../../shared/features/peers.ts";
import { edenClient, Unreachable } from "../../shared/http/client.ts";
import { signInDevice } from "../rigs/device.ts";
import { startPushService } from "../rigs/push-service.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

const OWN = { "x-beckon": "relay" };
const card = {
  id: crypto.randomUUID(),
  conversationId: crypto.randomUUID(),
  conversationTitle: "Old",
  kind: "question",
  question: "Still there?",
  createdAt: new Date().toISOString(),
};
const report = {
  version: VERSION,
  format: migrations.length,
  level: "read",
  devices: true,
  cards: [card],
  openCards: 1,
  digest: "same",
  pushes: [],
};
const refusal = (status: number) => Response.json({ error: { message: "No" } }, { status, headers: OWN });

let follow: (body: { taken: string[] }) => Response = () => Response.json(report);
let answer: (request: Request) => Response = () => refusal(404);
const FRAMES = 400;
const flood = { sent: 0, isBlocked: false };
const peer = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  async fetch(request, server) {
    const { pathname } = new URL(request.url);
    if (pathname === "/peer/pair")
      return Response.json({ id: "odd", name: "odd", key: "k", level: "read", devicesKey: "d" });
    if (pathname === "/peer/follow") return follow(await request.json());
    if (pathname === "/peer/hello") return Response.json({ version: VERSION, level: "read" });
    if (pathname === "/peer/cards") return Response.json({ cards: [card] });
    if (pathname === "/peer/unpaired") return Response.json({ unpaired: false });
    return server.upgrade(request) ? undefined : answer(request);
  },
  websocket: { open: pour, drain: pour, message: (socket) => socket.close(4000) },
});

/** Sends 80 MB, which is more than a relay holds for one socket, as fast as it is taken. */
function pour(socket: Bun.ServerWebSocket): void {
  for (flood.isBlocked = false; flood.sent < FRAMES && !flood.isBlocked; flood.sent += 1)
    flood.isBlocked =
      socket.send(crypto.getRandomValues(Buffer.alloc(60_000)).toString("hex").padEnd(200_000)) === -1;
}

const service = startPushService();
const relay = await startRelay({ config: service.config });
afterAll(async () => {
  await relay.close();
  service.stop();
  await peer.stop(true);
});
await relay.api("POST /api/peers", { body: { link: `${peer.url}pair#secret` } });
const device = await signInDevice(relay);
const base = relay.url + machinePath("odd");
const get = (headers = {}) =>
  fetch(`${base}/api/thing`, { headers: { ...device.headers, ...headers }, redirect: "manual" });

async function machine() {
  await relay.api("GET /api/peers", { query: { check: true } });
  using live = await device.openLive();
  return live.frames[0].machines.others[0];
}

test("it gets no cookie, and can serve nothing active from this relay's origin", async () => {
  let got = new Headers();
  for (const [type, status, servedAs, policy] of [
    ["text/html", 200, "application/octet-stream", /^sandbox;/],
    ["text/javascript", 200, "application/octet-stream", /^sandbox;/],
    ["application/pdf, text/html", 200, "application/octet-stream", /^sandbox;/],
    ["image/svg+xml; x=1, text/html", 200, "image/svg+xml", /^sandbox;/],
    ["application/pdf", 200, "application/pdf", /^frame-ancestors/],
    ["application/pdf", 304, "application/pdf", /^sandbox;/],
  ] as const) {
    const sly = {
      "set-cookie": "a=b",
      "content-security-policy": "script-src *",
      "service-worker-allowed": "/",
      "clear-site-data": '"*"',
      refresh: "0",
    };
    answer = (request) => {
      got = request.headers;
      return new Response(status === 200 ? "<script></script>" : null, {
        status,
        headers: { ...OWN, ...sly, "content-type": type },
      });
    };
    const { headers } = await get({ "x-beckon-device": "name=Forged", "x-forwarded-for": "10.0.0.1" });
    expect([headers.get("content-type"), headers.get("content-security-policy")]).toEqual([
      servedAs,
      expect.stringMatching(policy),
    ]);
    expect(Object.keys(sly).filter((name) => headers.has(name))).toEqual(["content-security-policy"]);
    expect(headers.get("x-content-type-options")).toBe("nosniff");
  }
  expect(["cookie", "origin", "x-forwarded-for"].filter((name) => got.has(name))).toEqual([]);
  expect([got.get("authorization"), got.get("x-beckon-device")]).toEqual([
    "Bearer d",
    expect.stringMatching(/name=Phone$/),
  ]);
});

test("a redirect, a tunnel's page and a 401 all count as no answer", async () => {
  const client = edenClient(base, (url, init) => fetch(url, { ...init, headers: device.headers }));
  for (const response of [
    new Response(null, { status: 302, headers: { ...OWN, location: `${relay.url}/api/cards` } }),
    new Response("Bad gateway", { status: 502 }),
    refusal(401),
  ]) {
    answer = () => response;
    expect(await client("GET /api/cards").catch((error: unknown) => error)).toBeInstanceOf(Unreachable);
  }
});

test("a push that leads elsewhere is dropped, and does not hold up the next", async () => {
  const phone = service.subscribe();
  await device.request("PUT", "/api/push/subscription", {
    ...phone.subscription,
    topics: ["failed"],
    hideText: false,
  });
  const show = { topic: "failed", urgency: "normal", lifetimeMs: 1e15, title: "T".repeat(9000), body: "B" };
  const pushes = ["//example.net", "/signin#x", "/schedules/s"].map((path, id) => ({
    id: `p${id}`,
    alertId: `a${id}`,
    show: { ...show, path },
  }));
  follow = ({ taken }) => {
    if (taken.length === pushes.length) follow = () => Response.json(report);
    return Response.json({ ...report, pushes: pushes.filter(({ id }) => !taken.includes(id)) });
  };
  const { message, headers } = await phone.next();
  expect(message).toMatchObject({
    title: expect.stringMatching(/^odd · T{99}…$/),
    path: "/schedules/s?on=odd",
    openCards: 1,
  });
  expect(Number(headers.get("ttl"))).toBeLessThanOrEqual(28 * 24 * 3600);
});

test("a flood waits for a slow device, and the close code comes through", async () => {
  const socket = new WebSocket(`${base.replace("http", "ws")}/api/live`, {
    headers: device.headers,
    perMessageDeflate: false,
  });
  const closed = new Promise((resolve) => socket.addEventListener("close", ({ code }) => resolve(code)));
  let frames = 0;
  socket.onmessage = () => (frames += 1);
  socket.onopen = () => socket.pause();
  // The relay answers in order with its other work, so after these it has read all that it is willing to.
  for (let before = -1; flood.sent === 0 || before !== flood.sent; await machine()) before = flood.sent;
  expect(flood.sent).toBeLessThan(FRAMES);
  socket.resume();
  await until(() => frames === FRAMES);
  socket.send("{}");
  expect(await closed).toBe(4000);
});

test("another version's cards are listed, its answers still pass, and a stranger at its address unpairs nothing", async () => {
  expect(await machine()).toMatchObject({ state: "online", cards: [] });
  answer = () => Response.json({ ok: true }, { headers: OWN });
  for (const other of [
    { ...report, version: "9.0.0" },
    { ...report, format: 999 },
    { changed: "shape" },
    undefined,
  ]) {
    follow = () => (other ? Response.json(other) : refusal(404));
    expect(await machine()).toMatchObject({ state: "other_version", devices: true, cards: [card] });
    expect((await get()).status).toBe(200);
  }
  follow = () => refusal(401);
  expect(await machine()).toMatchObject({ state: "asleep", devices: true, cards: [card] });
  expect((await relay.api("GET /api/peers")).peers[0].health.problem).toContain("Pair them again");
});

test("an answer that breaks off counts as no answer", async () => {
  follow = () => Response.json(report);
  await machine();
  const half = new ReadableStream({ start: (controller) => controller.enqueue('{"cards": [') });
  answer = () => new Response(half, { headers: { ...OWN, "content-type": "application/json" } });
  const client = edenClient(base, async (url, init) => {
    const response = await fetch(url, { ...init, headers: device.headers });
    void peer.stop(true);
    return response;
  });
  expect(await client("GET /api/cards").catch((error: unknown) => error)).toBeInstanceOf(Unreachable);
});
