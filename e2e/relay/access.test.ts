import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLOSE_REVOKED } from "../../shared/sync/live.ts";
import { signInDevice } from "../rigs/device.ts";
import { openLive } from "../rigs/live-client.ts";
import { startRelay } from "../rigs/relay.ts";

const relay = await startRelay({ config: { publicUrl: "https://laptop.example.net" } });
afterAll(relay.close);

const signIn = (secret: string) => relay.request("POST", "/api/signin", { secret }, {});
const statusWith = async (headers: Record<string, string>) =>
  (await relay.request("GET", "/api/cards", undefined, headers)).status;

test("fetching a link does not use it up; signing in does, code and all", async () => {
  const { url, code } = await relay.link();
  expect(url).toStartWith("https://laptop.example.net/signin#");
  const { pathname, hash } = new URL(url);
  expect((await fetch(relay.url + pathname + hash)).status).toBe(200);
  expect((await signIn(hash.slice(1))).status).toBe(200);
  expect((await signIn(hash.slice(1))).status).toBe(401);
  expect((await signIn(code)).body.error.code).toBe("unauthorized");
});

test("a code works however it is typed", async () => {
  const { code } = await relay.link();
  expect(
    (await signIn(` ${code.toLowerCase().replace("-", " ").replaceAll("0", "o").replaceAll("1", "l")} `))
      .status,
  ).toBe(200);
});

test("loopback is no credential", async () => {
  expect(await statusWith({})).toBe(401);
  expect((await openLive(relay.url, {})).frames).toEqual([]);
});

test("a cookie counts only from the app's own origin", async () => {
  const { cookie, setCookie } = await signInDevice(relay);
  expect(setCookie).toMatch(/HttpOnly/i);
  expect(await statusWith({ cookie, "sec-fetch-site": "same-origin" })).toBe(200);
  expect(await statusWith({ cookie, origin: "https://laptop.example.net" })).toBe(200);
  expect(await statusWith({ cookie, origin: "http://127.0.0.1:1" })).toBe(403);
  expect(await statusWith({ cookie, origin: "null" })).toBe(403);
  expect(await statusWith({ cookie, "sec-fetch-site": "same-site" })).toBe(403);
  expect((await openLive(relay.url, { cookie, origin: "http://127.0.0.1:1" })).frames).toEqual([]);
});

test("only loopback and configured names are served, and nothing may be framed", async () => {
  const health = (host: string) => relay.request("GET", "/api/health", undefined, { host });
  expect((await health("laptop.example.net")).status).toBe(200);
  expect((await health("localhost:1")).headers.get("x-frame-options")).toBe("DENY");
  expect((await health("127.0.0.1.example.net")).status).toBe(403);
});

test("revoking a device closes its socket and no other", async () => {
  const [lost, kept] = [await signInDevice(relay, "Lost phone"), await signInDevice(relay, "Laptop")];
  using lostSocket = await lost.openLive();
  using keptSocket = await kept.openLive();
  const { devices } = (await kept.request("GET", "/api/devices")).body;
  expect(devices.filter((device) => device.current).map((device) => device.name)).toEqual(["Laptop"]);

  await kept.request("DELETE", `/api/devices/${devices.find((device) => device.name === "Lost phone").id}`);
  expect(await lostSocket.closed).toBe(CLOSE_REVOKED);
  expect((await lost.request("GET", "/api/cards")).status).toBe(401);
  await keptSocket.roundTrip();
});

test("each token opens only its own routes, and none is stored in the clear", async () => {
  const agent = await relay.createToken("agent", "Nightly job");
  const asAgent = { authorization: `Bearer ${agent}` };
  expect(await statusWith(asAgent)).toBe(403);
  expect((await relay.request("PATCH", "/api/settings", { name: "x" }, asAgent)).status).toBe(403);
  expect((await relay.request("POST", `/api/cards/${crypto.randomUUID()}/answer`, {}, asAgent)).status).toBe(
    403,
  );
  expect((await openLive(relay.url, asAgent)).frames).toEqual([]);
  expect((await relay.request("POST", "/mcp", {})).status).toBe(403);
  expect((await relay.request("POST", "/api/tokens", { role: "owner", name: "x" })).status).toBe(403);

  const stored = ["beckon.db", "beckon.db-wal"]
    .map((file) => readFileSync(join(relay.home, file), "latin1"))
    .join("");
  expect(stored).toContain("Nightly job");
  expect(stored).not.toContain(agent);
  expect(stored).not.toContain(relay.token);

  const id = (await relay.run("token", "list")).stdout.match(/(\S+) +agent +Nightly job/)?.[1] ?? "";
  await relay.run("token", "revoke", id);
  expect(await statusWith(asAgent)).toBe(401);
});

test("guessing is cut off after ten tries, while those who are signed in go on", async () => {
  await using own = await startRelay();
  const { code } = await own.link();
  const guess = (secret: string) => own.request("POST", "/api/signin", { secret }, {});
  const guessToken = () => own.request("GET", "/api/cards", undefined, { authorization: "Bearer wrong" });
  for (let count = 0; count < 10; count++) {
    expect((await guess("AAAA-AAAA")).status).toBe(401);
    expect((await guessToken()).status).toBe(401);
  }
  const refused = await guess(code);
  expect(refused.status).toBe(429);
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
  expect((await guessToken()).status).toBe(429);
  expect(await own.cards()).toEqual([]);
});
