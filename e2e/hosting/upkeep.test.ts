import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { subcommands } from "../../server/cli/subcommands.ts";
import { VERSION } from "../../server/platform/config/version.ts";
import { migrations } from "../../server/platform/store/migrations.ts";
import { signInDevice } from "../rigs/device.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { createScratch, startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { consultDoctor } from "./machine.ts";
import { isAlive } from "./stand-ins/state.ts";

test("every command has --help and --version, which touch nothing", async () => {
  await using scratch = createScratch();
  rmSync(scratch.home, { recursive: true });
  for (const name of Object.keys(subcommands)) {
    const [help, version] = await Promise.all([scratch.run(name, "--help"), scratch.run(name, "--version")]);
    expect(help.stdout).toStartWith(`Usage: beckon ${name}`);
    expect(version.stdout.trim()).toBe(VERSION);
  }
  expect(existsSync(scratch.home)).toBe(false);
});

test("the host is kept awake while an agent works or waits, unless that is off, and never by a dead relay", async () => {
  await using puppet = await createPuppet();
  await using relay = await startRelay({ config: { providers: puppet.providers } });
  const notes = join(relay.userHome, ".keep-awake");
  const holders = () =>
    (existsSync(notes) ? readFileSync(notes, "utf8").trim().split("\n") : []).filter((line) =>
      isAlive(Number.parseInt(line, 10)),
    );
  const untilHolders = (count) => until(() => holders().length === count, `${count} sleep locks`);
  const { id } = await relay.createConversation("puppet");
  expect(holders()).toEqual([]);

  await relay.send(id, "Begin");
  const turn = await puppet.nextTurn();
  await untilHolders(1);
  const decision = turn.askToRun("make");
  const card = await relay.untilCard();
  expect((await relay.run("status")).stdout).toMatch(/Sleep +held off.*Waiting +Begin/s);

  await relay.api("PATCH /api/settings", { body: { keepAwake: false } });
  await untilHolders(0);
  await relay.api("PATCH /api/settings", { body: { keepAwake: true } });
  await untilHolders(1);
  await relay.kill();
  await untilHolders(0);
  writeFileSync(join(relay.userHome, "deny-sleep-lock"), "");
  await relay.start();
  await untilHolders(1);

  await relay.answer(card, { choices: [card.choices[0].label] });
  await decision;
  turn.end();
  await untilHolders(0);
});

test("the log rotates, is followed across that, and holds no secret", async () => {
  await using relay = await startRelay();
  const { cookie } = await signInDevice(relay);
  const firstLink = /signin#(\S+)/.exec(relay.output().stdout)[1];
  await relay.kill("SIGTERM");
  const logs = join(relay.home, "logs");
  const firstLog = readFileSync(join(logs, "relay.log"), "utf8");
  expect(firstLog).toMatch(/listening.*stopped/s);
  for (const secret of [relay.token, cookie.split("=")[1], firstLink]) expect(firstLog).not.toContain(secret);

  const filler = (name) =>
    Array.from({ length: 1024 }, (_, line) => `${`${name} ${line}`.padEnd(1023)}\n`).join("");
  for (const name of ["relay.log", "relay.log.1", "relay.log.2", "relay.log.3"]) {
    writeFileSync(join(logs, name), filler(name));
  }
  const following = relay.spawn(["logs", "--follow", "--lines", "1"]);
  await until(() => following.output.stdout.includes("relay.log 1023"));
  await relay.start();
  await until(() => following.output.stdout.includes("listening"));
  expect(following.output.stdout.trim().split("\n")).toHaveLength(2);
  expect(readdirSync(logs)).toHaveLength(4);
  expect(readFileSync(join(logs, "relay.log.3"), "utf8")).toStartWith("relay.log.2 0");
  expect(statSync(join(logs, "relay.log")).mode & 0o777).toBe(0o600);
  expect((await relay.run("logs", "--lines", "many")).stderr).toContain("a number");
});

test("a backup taken while an agent streams can be restored, and overwrites nothing", async () => {
  await using puppet = await createPuppet();
  await using relay = await startRelay({ config: { providers: puppet.providers } });
  const { id } = await relay.createConversation("puppet", { title: "Kept" });
  await relay.send(id, "Remember the heron");
  const turn = await puppet.nextTurn();
  const streaming = setInterval(() => turn.say("more "), 2);
  const { stdout } = await relay.run("backup");
  clearInterval(streaming);
  turn.end();
  await relay.untilState(id, "idle");
  const copy = stdout.trim();
  expect(statSync(copy).mode & 0o777).toBe(0o600);
  expect((await relay.run("backup", copy)).stderr).toContain("exists already");
  await relay.createConversation("puppet", { title: "Lost" });

  await relay.run("stop", "--all");
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(relay.home, `beckon.db${suffix}`), { force: true });
  copyFileSync(copy, join(relay.home, "beckon.db"));
  await relay.start();
  expect((await relay.api("GET /api/conversations")).conversations.map(({ title }) => title)).toEqual([
    "Kept",
  ]);
  expect((await relay.api("GET /api/search", { query: { q: "heron" } })).hits).toHaveLength(1);
});

test("an upgrade first copies the database, and does not begin if it cannot", async () => {
  await using scratch = createScratch();
  const formatOf = (path) => {
    using db = new Database(path);
    return db.query("PRAGMA user_version").get().user_version;
  };
  const path = join(scratch.home, "beckon.db");
  const old = new Database(path);
  old.run(`${migrations[0]} PRAGMA user_version = 1`);
  old.close();

  const backups = join(scratch.home, "backups");
  writeFileSync(backups, "");
  expect((await scratch.run("start")).stderr).toContain("could not first copy it");
  expect(formatOf(path)).toBe(1);

  rmSync(backups);
  const { output } = scratch.spawn(["start"]);
  await until(() => output.stdout.includes("listening"), output);
  expect(formatOf(path)).toBe(migrations.length);
  expect(readdirSync(backups).map((name) => formatOf(join(backups, name)))).toEqual([1]);
});

test("a home folder that others can read is closed", async () => {
  await using scratch = createScratch();
  const open = join(scratch.root, "open");
  mkdirSync(open, { mode: 0o755 });
  await scratch.spawn(["status"], { BECKON_HOME: open }).done;
  expect(statSync(open).mode & 0o777).toBe(0o700);
});

test("the doctor passes a new relay, and names each fault with its remedy", async () => {
  await using relay = await startRelay();
  expect(await consultDoctor(relay)).toMatchObject({
    code: 0,
    found: {
      Bun: `ok: ${Bun.version}`,
      Git: expect.stringMatching(/^ok.*\/git$/),
      HTTPS: expect.stringMatching(/^warning.*beckon setup/),
      Push: expect.stringMatching(/^warning.*Settings → Notifications/),
      "Provider demo": expect.stringMatching(/^ok/),
    },
  });

  await signInDevice(relay, "Old phone");
  relay.query(`INSERT INTO push_subscriptions (device_id, endpoint, keys, origin, topics, hide_text, gone)
    SELECT id, 'gone', '{}', '${relay.url}', '[]', 0, 1 FROM credentials WHERE role = 'device'`);
  const config = join(relay.home, "config.json");
  const faulty = {
    publicUrl: "http://localhost:1",
    previews: { enabled: true, port: Number(relay.env.BECKON_PORT) },
    providers: { mine: { command: ["no-such-agent"] } },
    sandbox: false,
    keepawake: false,
    push: { subjcet: "mailto:me@example.net" },
  };
  writeFileSync(config, JSON.stringify(faulty));
  await relay.restart();
  expect(await consultDoctor(relay)).toMatchObject({
    code: 1,
    found: {
      Config: expect.stringMatching(/^warning.*"keepawake", "push.subjcet"/),
      HTTPS: expect.stringMatching(/^fault.*not HTTPS.*beckon setup/),
      Push: expect.stringMatching(/^fault.*Old phone.*Open the app/),
      Previews: expect.stringMatching(/^fault.*the relay's own.*Choose another/),
      Sandbox: expect.stringMatching(/^off.*turn it on/),
      "Provider mine": expect.stringMatching(/^fault.*no-such-agent.*Install it/),
    },
  });

  await relay.kill("SIGTERM");
  writeFileSync(config, "{ port: 1 }");
  writeFileSync(join(relay.home, "beckon.db"), "not a database".repeat(100));
  const { code, stdout } = await relay.run("doctor");
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /fault +Config .*line 1.*\nfault +Database .*restore a copy.*\nfault +Relay .*beckon start/,
  );
});
