import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { createHttpServer } from "../http/server.ts";
import { ensureBuild, removeOtherBuilds } from "./builds.ts";
import { webRoutes } from "./serve-app.ts";

const cacheDir = mkdtempSync(join(tmpdir(), "beckon-web-"));
mkdirSync(join(cacheDir, "build-0123abcd"));
mkdirSync(join(cacheDir, "unrelated"));
const build = await ensureBuild(cacheDir);
const server = createHttpServer({ trustedProxies: () => [], identify: () => ({ role: "nobody" }) });
const app = server.app.use(await webRoutes(build));

afterAll(() => rmSync(cacheDir, { recursive: true }));

async function get(path, headers = {}) {
  return app.handle(new Request(`http://localhost${path}`, { headers }));
}

async function scriptPath() {
  return /src="(.+?)"/.exec(await (await get("/")).text())[1];
}

test("every screen's address gives the shell, which runs no inline script", async () => {
  const home = await get("/");
  const shell = await home.text();
  expect(await (await get("/c/some-id?card=1")).text()).toBe(shell);
  expect(shell.match(/<script[^>]*>/g)).toEqual([expect.stringContaining('src="/assets/')]);
  expect(home.headers.get("Content-Security-Policy")).toContain("script-src 'self';");
  expect(home.headers.get("Content-Security-Policy")).toContain("img-src 'self';");
  expect(home.headers.get("Cache-Control")).toBe("no-cache");
});

test("the sign-in page may run its own inline scripts, by their hashes, and no others", async () => {
  const response = await get("/signin");
  const scripts = [...(await response.text()).matchAll(/<script[^>]*>(.*?)<\/script>/gs)];
  const hashes = scripts.map(([, source]) => `'sha256-${Bun.SHA256.hash(source, "base64")}'`);
  const usual = (await get("/")).headers.get("Content-Security-Policy");
  expect(hashes).toHaveLength(3);
  expect(response.headers.get("Content-Security-Policy")).toBe(
    usual.replace("script-src 'self'", `script-src 'self' ${hashes.join(" ")}`),
  );
});

test.each([
  "/api/nothing",
  "/api",
  "/assets/gone.js",
  "/.well-known/oauth",
  "/app.json",
  "/relay/serve.js",
  "/..%2f..%2fx.db",
])("%s is not found", async (path) => {
  expect(await (await get(path)).json()).toMatchObject({ error: { code: "not_found" } });
});

test("a hashed asset is immutable, and comes in the best encoding that is accepted", async () => {
  const path = await scriptPath();
  const plain = await get(path);
  const script = await plain.text();
  expect(plain.headers.get("Cache-Control")).toContain("immutable");
  expect(plain.headers.get("Content-Encoding")).toBeNull();

  const brotli = await get(path, { "Accept-Encoding": "gzip, br" });
  expect(brotli.headers.get("Content-Encoding")).toBe("br");
  expect(brotliDecompressSync(await brotli.bytes()).toString()).toBe(script);

  const gzip = await get(path, { "Accept-Encoding": "br;q=0, gzip" });
  expect(gzip.headers.get("Content-Type")).toContain("javascript");
  expect(gunzipSync(await gzip.bytes()).toString()).toBe(script);
});

test("formulas and diagrams are not precached, and Mermaid runs only in a frame that reaches nothing", async () => {
  const assets = readdirSync(join(build, "app/assets"));
  const [formula, frame] = [/^formula-.*js$/, /^diagram-frame-.*html$/].map((name) =>
    assets.find((each) => name.test(each)),
  );
  const worker = await (await get("/service-worker.js")).text();
  expect(await (await get(`/assets/${formula}`)).text()).toContain("mfrac");
  for (const name of [formula, frame]) expect(worker).not.toContain(name);
  const policy = async (path) => (await get(path)).headers.get("Content-Security-Policy");
  expect(await policy(`/assets/${frame}`)).toStartWith("sandbox allow-scripts; default-src 'none';");
  expect(await policy("/")).not.toMatch(/unsafe|data:|blob:|\*/);
});

test("an unchanged service worker is not sent again", async () => {
  const etag = (await get("/service-worker.js")).headers.get("ETag");
  expect((await get("/service-worker.js", { "If-None-Match": etag })).status).toBe(304);
});

test("a build replaces earlier ones, and serves until the sources change", async () => {
  removeOtherBuilds(build);
  expect(readdirSync(cacheDir).sort()).toEqual([basename(build), "unrelated"]);
  const made = statSync(build).ino;
  expect(statSync(await ensureBuild(cacheDir)).ino).toBe(made);
});
