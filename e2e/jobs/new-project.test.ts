import { afterAll, beforeAll, beforeEach, expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { git, writeFiles } from "../workspace/rig.ts";
import { AT_GATE, jobsOf, makeParent, makeRepository, openGate, setGitConfig, standInForSsh } from "./rig.ts";

const TOKEN = "dummy-t0ken";

let relay: TestRelay;
let jobs: ReturnType<typeof jobsOf>;
let shop: string;
let server: Bun.Server<undefined>;

beforeAll(async () => {
  relay = await startRelay();
  jobs = jobsOf(relay);
  shop = makeRepository(relay, "shop");
  git(shop, "update-server-info");
  const logins = [`ann:${TOKEN}`, `${TOKEN}:`].map((login) => `Basic ${btoa(login)}`);
  // Git's "dumb" protocol needs only the repository's files.
  server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url, headers }) {
      if (!logins.includes(headers.get("authorization")))
        return new Response(null, { status: 401, headers: { "www-authenticate": 'Basic realm="git"' } });
      const path = join(shop, new URL(url).pathname.replace("/shop.git", ".git"));
      return existsSync(path) ? new Response(Bun.file(path)) : new Response(null, { status: 404 });
    },
  });
});
beforeEach(() => {
  for (const name of ["gate", ".gitconfig"]) rmSync(join(relay.userHome, name), { force: true });
});
afterAll(() => Promise.all([relay.close(), server.stop(true)]));

const addressWith = (login: string): string => `http://${login}127.0.0.1:${server.port}/shop.git`;

async function finish(wanted: { name?: string; clone?: string }) {
  const { parent, contents } = makeParent(relay);
  const { id, folder } = await jobs.startProject({ parent, ...wanted });
  return { folder, job: await jobs.ended(id), contents: contents() };
}

test("a new project has a first commit, by the owner if git knows them", async () => {
  const nameless = await finish({ name: " -my shop " });
  expect(nameless).toMatchObject({ job: { state: "done" }, contents: ["-my shop"] });
  expect(git(nameless.folder, "log", "--format=%an%d")).toBe("Beckon (HEAD -> main)\n");
  expect(readFileSync(join(nameless.folder, ".git/config"), "utf8")).not.toContain("Beckon");

  const config = { "user.name": "Ann", "init.defaultBranch": "trunk", "commit.gpgSign": "true" };
  for (const [key, value] of Object.entries(config)) setGitConfig(relay, key, value);
  expect(git((await finish({ name: "shop" })).folder, "log", "--format=%an%d")).toBe("Ann (HEAD -> trunk)\n");
});

test("a clone takes a path, a URL or scp's style, under the owner's git config", async () => {
  standInForSsh(relay, "");
  setGitConfig(relay, "clone.defaultRemoteName", "upstream");
  for (const clone of ["~/shop", `git clone file://${shop}/`, `git@desk:${shop}`, `ssh://desk${shop}`]) {
    const { folder, ...rest } = await finish({ clone });
    expect(rest).toMatchObject({ job: { state: "done" }, contents: ["shop"] });
    expect(git(folder, "status", "--short", "--branch")).toBe("## main...upstream/main\n");
  }
});

test("a repeat makes nothing twice, and a folder with files is never touched", async () => {
  const { parent, contents } = makeParent(relay);
  mkdirSync(join(parent, "shop"));
  const body = { id: crypto.randomUUID(), parent, clone: shop };
  const first = await jobs.startProject(body);
  expect((await jobs.ended(body.id)).state).toBe("done");
  expect(await jobs.startProject(body)).toEqual(first);
  await expect(jobs.startProject({ ...body, name: "other" })).rejects.toThrow("id_reused");
  await expect(jobs.startProject({ parent, name: "shop" })).rejects.toThrow("exists already");
  for (const name of ["", "..", ".git", "a/b", "x".repeat(300)])
    await expect(jobs.startProject({ parent, name })).rejects.toThrow("Give the folder a name");
  await expect(jobs.startProject({ parent, clone: "ext::sh -c x" })).rejects.toThrow("422");
  await expect(jobs.startProject({ parent: relay.home, name: "tools" })).rejects.toThrow("Beckon's own");

  standInForSsh(relay, AT_GATE);
  const late = await jobs.startProject({ parent, name: "late", clone: `desk:${shop}` });
  writeFiles(late.folder, { "mine.txt": "Mine" });
  openGate(relay);
  expect(await jobs.ended(late.id)).toMatchObject({
    state: "failed",
    output: expect.stringContaining("left alone"),
  });
  expect([readdirSync(late.folder), contents().sort()]).toEqual([["mine.txt"], ["late", "shop"]]);
});

test("a token in the address signs in, and is written nowhere", async () => {
  const logins = { [`ann:${TOKEN}@`]: "done", [`${TOKEN}@`]: "done", [`${TOKEN}-old@`]: "failed" };
  for (const [login, state] of Object.entries(logins)) {
    const { job } = await finish({ clone: addressWith(login) });
    expect(job).toMatchObject({ state, title: `Clone ${addressWith("")}` });
  }
  const search = Bun.spawnSync(["grep", "-rlF", TOKEN, relay.userHome]);
  expect([search.stdout.toString(), search.exitCode]).toEqual(["", 1]);
  expect(JSON.stringify(relay.output())).not.toContain(TOKEN);
});

test("the owner's credential helper is asked, also for a user name alone", async () => {
  setGitConfig(relay, "credential.helper", `!printf 'username=ann\\npassword=${TOKEN}\\n' #`);
  for (const login of ["", "ann@"])
    expect((await finish({ clone: addressWith(login) })).job.state).toBe("done");
});

test("a clone that cannot work fails without waiting, says what to do, and leaves nothing", async () => {
  setGitConfig(relay, "core.askPass", "/usr/bin/yes");
  standInForSsh(relay, "echo 'git@desk: Permission denied (publickey).' >&2; exit 255");
  const remedies = {
    [addressWith("")]: "put a token in the address",
    "git@desk:shop": "ssh-add",
    "~/nothing": "There is no repository at that address",
  };
  for (const [clone, remedy] of Object.entries(remedies)) {
    const { job, contents } = await finish({ clone });
    expect([job.state, contents]).toEqual(["failed", []]);
    expect(job.output.trimEnd().split("\n").at(-1)).toContain(remedy);
  }
});

test("a clone that is stopped or killed leaves nothing, and one that loses its relay is finished", async () => {
  standInForSsh(relay, `echo waiting >&2; ${AT_GATE}`);
  const { parent, contents } = makeParent(relay);
  async function begin(): Promise<string> {
    const { id } = await jobs.startProject({ parent, clone: `desk:${shop}` });
    await jobs.printed(id, "waiting");
    return id;
  }

  expect([(await jobs.stop(await begin())).state, contents()]).toEqual(["stopped", []]);
  const killed = await begin();
  process.kill(-(await jobs.runner(killed)).pid, "SIGKILL");
  expect([(await jobs.ended(killed)).state, contents()]).toEqual(["failed", []]);
  const orphan = await begin();
  await relay.kill();
  openGate(relay);
  await relay.start();
  expect([(await jobs.ended(orphan)).state, contents()]).toEqual(["done", ["shop"]]);
});
