import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { workerCommand } from "../../server/agents/supervisor/spawn.ts";
import { ensureBuild } from "../../server/platform/build/builds.ts";
import { restoreBuild } from "../rigs/builds.ts";
import { signInDevice } from "../rigs/device.ts";
import { isAlive, startPuppetRelay, untilGone } from "../rigs/puppet-relay.ts";
import { BECKON, createScratch, ROOT, startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

test("the first start prints a link with a QR code, and later starts do not once a device is in", async () => {
  await using relay = await startRelay();
  expect(relay.url).toStartWith("http://127.0.0.1:");
  expect(relay.output().stdout).toContain(`${relay.url}/signin#`);
  expect(relay.output().stdout).toContain("█");
  expect((await relay.request("GET", "/api/health", undefined, {})).body).toEqual({
    ok: true,
    version: expect.any(String),
  });
  for (const file of ["beckon.db", "run/control.sock"])
    expect(statSync(join(relay.home, file)).mode & 0o777).toBe(0o600);

  await signInDevice(relay);
  await relay.restart();
  await until(() => relay.output().stdout.includes("beckon link"));
  expect(relay.output().stdout).not.toContain("/signin#");
});

test("a second relay on the same home, or on a port in use, is refused and harms nothing", async () => {
  await using relay = await startRelay();
  const sameHome = await relay.spawn(["start"], { BECKON_PORT: "0" }).done;
  expect(sameHome.code).toBe(1);
  expect(sameHome.stderr).toContain(`Another relay is already running on ${relay.home}`);

  const { port } = new URL(relay.url);
  await using other = createScratch({ env: { BECKON_PORT: port } });
  const samePort = await other.run("start");
  expect(samePort.code).toBe(1);
  expect(samePort.stderr).toContain(`Port ${port} on 127.0.0.1 is already in use`);
  expect((await relay.link()).url).toStartWith(relay.url);
});

test.each([
  ['{\n  "cardTimeoutSeconds": "soon"\n}', 'line 2: "cardTimeoutSeconds"'],
  [
    '{ "providers": { "mine": { "command": "my-agent --acp" } } }',
    '"providers.mine.command": expected a list',
  ],
  ['{ "publicUrl": "laptop.example.net" }', '"publicUrl": expected an address'],
  ['{\n  "name": "a"\n  "port": 1\n}', "line 3: not valid JSON (comma expected)"],
  ['{ "push": { "subject": "mailto:a@b.c", "subject": "mailto:d@e.f" } }', '"push.subject" is repeated'],
  ["{ “name”: “laptop” }", "straight double quotes"],
])("a broken config names the file and the place: %j", async (text, message) => {
  await using scratch = createScratch();
  const path = join(scratch.home, "config.json");
  writeFileSync(path, text);
  restoreBuild(scratch.home);
  const { code, stderr } = await scratch.run("start");
  expect(code).toBe(1);
  expect(stderr).toContain(path);
  expect(stderr).toContain(message);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("a config with a BOM, CRLF, comments and trailing commas loads, and Settings keeps its comments", async () => {
  await using relay = await startRelay();
  const path = join(relay.home, "config.json");
  writeFileSync(path, '\uFEFF{\r\n  // mine\r\n  "name": "desk", /* short */\r\n  "nmae": 1,\r\n}\r\n');
  await relay.restart();
  expect(relay.output().stderr).toContain('"nmae" is not a setting');
  expect(await relay.api("PATCH /api/settings", { body: { cardTimeoutSeconds: 60 } })).toEqual({
    name: "desk",
    cardTimeoutSeconds: 60,
    relayTools: true,
    agentSessions: false,
    keepAwake: true,
  });
  expect(readFileSync(path, "utf8")).toContain("// mine");
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await relay.restart();
  expect((await relay.api("GET /api/settings")).cardTimeoutSeconds).toBe(60);

  for (const [bytes, cause] of [
    [Buffer.from('{ "name": "café" }', "latin1"), "Save it as UTF-8"],
    [Buffer.from('\uFEFF{ "name": "desk" }', "utf16le"), "Save it as UTF-8"],
    [Buffer.from('{ "name": "a",\n"name": "b" }'), 'line 2: "name" is repeated'],
  ] as const) {
    writeFileSync(path, bytes);
    const { body } = await relay.request("PATCH", "/api/settings", { name: "c" });
    expect([body.error.message, readFileSync(path)]).toEqual([expect.stringContaining(cause), bytes]);
  }
});

test("a database from a newer version is refused and left as it is", async () => {
  await using scratch = createScratch();
  const path = join(scratch.home, "beckon.db");
  const db = new Database(path);
  db.run("CREATE TABLE future (x); PRAGMA user_version = 9999");
  db.close();
  const before = readFileSync(path);
  const { code, stderr } = await scratch.run("start");
  expect(code).toBe(1);
  expect(stderr).toContain("newer version");
  expect(readFileSync(path)).toEqual(before);
});

test("commands say so when no relay runs, and how they are used", async () => {
  await using scratch = createScratch();
  expect(await scratch.run("link")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("beckon start"),
  });
  expect(await scratch.run("ask", "Well?")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("beckon start"),
  });
  expect(await scratch.run("link", "--jsno")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Usage: beckon link"),
  });
  expect(await scratch.run("token", "--help")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("--role"),
  });
});

test("a home whose path is too long for a socket works", async () => {
  await using scratch = createScratch();
  const home = join(scratch.root, "a long name ".repeat(10));
  mkdirSync(home);
  await using relay = await startRelay({ env: { BECKON_HOME: home } });
  const { id } = await relay.createConversation("demo");
  await relay.send(id, "Hello");
  expect((await relay.untilCard(id)).kind).toBe("question");
  expect((await relay.run("stop", "--all")).code).toBe(0);
});

test("Ctrl-C and stop name the agents that work on; stop --all ends them, also with no relay running", async () => {
  await using rig = await startPuppetRelay();
  const { relay } = rig;
  const { id, turn } = await rig.begin("Fix the build");
  const child = await turn.spawnChild();

  expect((await relay.kill("SIGINT")).stdout).toContain("still working:\n  Fix the build");
  await relay.start();
  expect((await relay.run("stop")).stdout).toContain("still working:\n  Fix the build");
  expect(isAlive(turn.agent.pid)).toBe(true);

  expect((await relay.run("stop", "--all")).stdout).toContain("ended these agents:\n  Fix the build");
  await untilGone(turn.agent.pid, turn.agent.parent, child);
  await relay.start();
  expect((await relay.conversation(id)).state).toBe("idle");
});

test("a relay that is stopped as soon as it starts leaves nothing to keep its command running", async () => {
  const preload = join(import.meta.dirname, "slow-stop.ts");
  await using scratch = createScratch({ command: BECKON.toSpliced(1, 0, "--preload", preload) });
  restoreBuild(scratch.home);
  expect(await scratch.run("stop", "--all")).toMatchObject({ code: 0, stderr: "" });
});

test("a stack trace in the log names the lines of the source, not of the bundle", async () => {
  await using relay = await startRelay();
  relay.query("DROP TABLE grants");
  expect((await relay.request("GET", "/api/grants")).status).toBe(500);
  const log = await Bun.file(join(relay.home, "logs", "relay.log")).text();
  const [, path, line] = /(server\/\S+\/grants\.ts):(\d+):/.exec(log) ?? [];
  const source = (await Bun.file(join(ROOT, path)).text()).split("\n");
  expect(source.slice(line - 1, Number(line) + 4).join()).toContain("FROM grants");
});

test("a failed promise that nothing waits for is logged and fails its test, and the relay goes on", async () => {
  const preload = join(import.meta.dirname, "stray-rejection.ts");
  const relay = await startRelay({ command: BECKON.toSpliced(1, 0, "--preload", preload) });
  try {
    process.kill(relay.pid(), "SIGUSR2");
    await until(() => relay.output().stderr.includes("Nobody waits for this"), "the failure");
    expect(await relay.cards()).toEqual([]);
    expect(readFileSync(join(relay.home, "logs", "relay.log"), "utf8")).toContain("Nobody waits for this");
  } finally {
    await expect(relay.close()).rejects.toThrow("Nobody waits for this");
  }
});

test("a stack trace of a worker names the lines of the source too", async () => {
  await using relay = await startRelay();
  const command = workerCommand(await ensureBuild(join(relay.home, "cache")));
  expect(command.at(-1)).toStartWith(relay.home);
  const worker = Bun.spawnSync(command, { env: relay.env, stdin: Buffer.from("{}") });
  expect(worker.stderr.toString()).toMatch(/at openLink \(.*server\/agents\/worker\/link\.ts:\d+/);
});

test("a wrong option or path is refused in plain words", async () => {
  await using relay = await startRelay();
  const stderr = expect.stringContaining("Unknown option '--port'");
  expect(await relay.run("start", "--quiet", "--port", "1")).toMatchObject({ code: 1, stderr });
  expect((await relay.run("ask", "Why?", "--soon")).stderr).toStartWith("beckon: Unknown option '--soon'\n");
  const inFile = `${relay.home}/beckon.db/copy`;
  expect((await relay.run("backup", inFile)).stderr).toBe(
    `beckon: ${inFile} cannot be used: a file is where a folder should be.\n`,
  );
});

test("a relay is reached by a host name of a letter or two", async () => {
  await using relay = await startRelay({ config: { allowedHosts: ["a", "pi"] } });
  for (const host of ["a", "pi"]) {
    const response = await fetch(`${relay.url}/api/health?at=/a`, { headers: { host } });
    expect(await response.json()).toMatchObject({ ok: true });
  }
});
