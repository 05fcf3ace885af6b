import { expect, test } from "bun:test";
import { once } from "node:events";
import { get } from "node:http";
import { signInDevice } from "../rigs/device.ts";
import { freePort } from "../rigs/ports.ts";
import { startRelay } from "../rigs/relay.ts";
import { consultDoctor } from "./machine.ts";
import { startNginx } from "./nginx.ts";

test("setup checks a real proxy, and says what is wrong with one that is set up badly", async () => {
  const lanePort = freePort();
  await using relay = await startRelay({ config: { previews: { port: lanePort } } });
  await using other = await startRelay();
  await using nginx = await startNginx(relay.root, [
    { target: relay.url },
    { target: `http://127.0.0.1:${lanePort}` },
    { target: relay.url, edit: (server) => server.replace(/.*Upgrade.*/, "") },
    { target: relay.url, edit: (server) => server.replace("$http_host", "upstream") },
    { target: other.url },
  ]);
  const [good, lane, noSockets, wrongHost, elsewhere] = nginx.origins;
  const setup = (url, ...more) => relay.run("setup", "--via", "proxy", "--url", url, "--yes", ...more);

  expect((await setup(good)).stderr).toContain(`The certificate of ${good} is not trusted`);
  relay.env.NODE_EXTRA_CA_CERTS = nginx.cert;
  expect((await setup(noSockets)).stderr).toContain("does not carry WebSockets");
  expect((await setup(wrongHost)).stderr).toContain("pass the Host header on");
  expect((await setup(elsewhere)).stderr).toContain("leads to another relay");
  expect((await setup(lane)).stderr).toContain(
    `answers 502, which is not from Beckon. Point it at ${relay.url}`,
  );
  expect((await setup(lane, "--no-check")).code).toBe(0);
  expect((await setup(good, "--preview-url", noSockets)).stdout).toContain(
    "leads to the relay, not to its previews",
  );

  await setup(good, "--trusted-proxy", "192.0.2.0/24");
  expect((await consultDoctor(relay)).found.HTTPS).toMatch(/^warning.*list 127.0.0.1 in "trustedProxies"/);
  const done = await setup(good, "--preview-url", lane);
  expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining(`${good}/signin#`) });
  expect((await consultDoctor(relay)).found).toMatchObject({ HTTPS: `ok: ${good}`, Previews: `ok: ${lane}` });
});

test.each([
  { trustedProxies: [], another: 429, secure: false },
  { trustedProxies: ["127.0.0.0/8"], another: 401, secure: true },
])(
  "forwarded headers count only from a configured proxy: %j",
  async ({ trustedProxies, another, secure }) => {
    await using relay = await startRelay({ config: { trustedProxies } });
    const signIn = (secret, from) =>
      relay.request(
        "POST",
        "/api/signin",
        { secret },
        { "x-forwarded-for": from, "x-forwarded-proto": "https" },
      );
    const { headers } = await signIn((await relay.link()).code, "192.0.2.1");
    expect(headers.get("set-cookie").includes("Secure")).toBe(secure);

    for (let tries = 0; tries < 10; tries++) await signIn("wrong", "192.0.2.1");
    expect((await signIn("wrong", "192.0.2.9, 192.0.2.1")).status).toBe(429);
    expect((await signIn("wrong", "192.0.2.2")).status).toBe(another);
  },
);

test("a device's cookie works behind a stray one of its name, and is renewed on the socket", async () => {
  await using relay = await startRelay();
  const { cookie } = await signInDevice(relay);
  const both = `${cookie.split("=")[0]}=stray; ${cookie}`;
  expect((await relay.request("GET", "/api/settings", undefined, { cookie: both })).status).toBe(200);

  relay.query("UPDATE credentials SET last_seen_at = 0");
  const headers = {
    cookie,
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": btoa("sixteen letters."),
  };
  const [response, socket] = await once(get(`${relay.url}/api/live`, { headers }), "upgrade");
  socket.destroy();
  expect(response.headers["set-cookie"]).toEqual([expect.stringContaining(cookie)]);
});
