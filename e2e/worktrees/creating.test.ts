import { afterAll, beforeAll, expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { until } from "../rigs/until.ts";
import { commitAll, git } from "../workspace/rig.ts";
import { addSubmodule, commit, line, type Rig, read, startRig, write } from "./rig.ts";

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
});
afterAll(() => rig.close());

async function refusal(cwd: string, worktree: unknown = true, provider = "puppet") {
  const id = crypto.randomUUID();
  const { status, body } = await rig.relay.request("POST", "/api/conversations", {
    id,
    provider,
    cwd,
    worktree,
  });
  expect((await rig.relay.request("GET", `/api/conversations/${id}`)).status).toBe(404);
  return `${status} ${body.error.message}`;
}

test("a sub-folder gets a worktree with its included files, and the message waits for the set-up command", async () => {
  const shop = rig.repository("shop", {
    "web/a.txt": "one\n",
    "bun.lock": "",
    ".gitignore": ".env*\nkeys/\n*.log\nmade\n",
    ".worktreeinclude": "\uFEFF.env*\r\n# Keys\r\nkeys/\r\n!keys/old\r\nloose.txt\r\n",
  });
  write(shop, { "web/.env": "A=1", "keys/my key": "k", "debug.log": "", "loose.txt": "" });
  chmodSync(join(shop, "keys/my key"), 0o600);
  symlinkSync("web/.env", join(shop, ".env.local"));
  const gate = join(rig.relay.root, "gate");
  await rig.setSetup(shop, `echo Installing\r\nuntil [ -e ${gate} ]; do sleep 0.02; done; cp web/.env made`);

  const made = await rig.create(join(shop, "web"), { title: "Don't round — the cents!" });
  expect(made).toMatchObject({ project: shop, branch: "dont-round-the-cents", sourceCwd: join(shop, "web") });
  expect(made.cwd).toMatch(new RegExp(`^${rig.root}/shop/dont-round-the-cents-\\w+/web$`));
  await rig.relay.send(made.id, "Begin the work");
  const output = async () =>
    (await rig.relay.request("GET", `/api/jobs/${await rig.lastJob(made.id)}`)).body.output;
  await until(async () => (await output())?.includes("Installing"));
  expect(rig.turnsWith("Begin the work")).toEqual([]);
  write(rig.relay.root, { gate: "" });
  const turn = await rig.turnWith("Begin the work");

  const top = join(made.cwd, "..");
  expect([read(top, "made"), readlinkSync(join(top, ".env.local"))]).toEqual(["A=1", "web/.env"]);
  expect(lstatSync(join(top, "keys/my key")).mode & 0o777).toBe(0o600);
  expect(["debug.log", "loose.txt"].filter((name) => existsSync(join(top, name)))).toEqual([]);
  expect(git(top, "status", "--porcelain", "--branch")).toBe("## dont-round-the-cents\n");
  expect(statSync(rig.root).mode & 0o777).toBe(0o700);
  expect(await rig.notices(made.id)).toBe(
    `${shop} has 1 uncommitted change, which this worktree does not have.`,
  );
  const path = join(made.cwd, "a.txt");
  expect(await turn.askPermission({ title: "Edit", kind: "edit", locations: [{ path }] })).toBe("allow");
  turn.end();

  const here = await rig.relay.createConversation("puppet", { cwd: shop, title: "Here" });
  expect(await rig.relay.api("GET /api/repository", { query: { cwd: join(shop, "web") } })).toEqual({
    repository: true,
    project: shop,
    branch: "main",
    branches: expect.arrayContaining([
      { name: "main", checkedOutAt: shop },
      { name: made.branch, checkedOutAt: top },
    ]),
    usedBy: [{ id: here.id, title: "Here" }],
    setup: expect.stringContaining("Installing"),
    suggestedSetup: "bun install --frozen-lockfile",
  });
  expect(await rig.setSetup(made.cwd, " ")).toEqual({ project: shop });

  const head = commit(top, { "web/b.txt": "two" });
  const fork = await rig.ready(made.cwd, { worktree: { base: head } });
  expect(fork).toMatchObject({ project: shop, sourceCwd: join(shop, "web") });
  expect(read(fork.cwd, "b.txt")).toBe("two");
});

test("branches are named after the task in any script, and never twice", async () => {
  const names = rig.repository("names");
  git(names, "branch", "fix/cents");
  const titles = ["修正 ログイン", "修正 ログイン", "Fix", "🎉"];
  const made = await Promise.all(titles.map((title) => rig.create(names, { title })));
  expect(made.map(({ branch }) => branch).sort()).toEqual([
    "fix-2",
    expect.stringMatching(/^task-\w+$/),
    "修正-ログイン",
    "修正-ログイン-2",
  ]);
  const untitled = await Promise.all([1, 2].map(() => rig.create(names, { title: undefined })));
  await Promise.all(untitled.map(({ id }) => rig.say(id, `Исправь вход\n${id}`)));
  const branches = await Promise.all(
    untitled.map(async ({ id }) => (await rig.relay.conversation(id)).branch),
  );
  expect(branches.toSorted()).toEqual(["исправь-вход", "исправь-вход-2"]);
  expect(untitled.map(({ cwd }) => line(cwd, "branch", "--show-current"))).toEqual(branches);
});

test("an existing branch is checked out, a remote one is tracked, and a new one tracks nothing", async () => {
  const origin = rig.repository("origin");
  git(origin, "switch", "--create", "theirs");
  commit(origin, { "b.txt": "theirs" });
  git(origin, "switch", "main");
  git(rig.relay.userHome, "clone", origin, "clone");
  const clone = join(rig.relay.userHome, "clone");
  git(clone, "branch", "mine");
  write(clone, { ".git/hooks/post-checkout": '#!/bin/sh\necho "$3" > hooked\n' });
  chmodSync(join(clone, ".git/hooks/post-checkout"), 0o755);

  const fresh = await rig.ready(clone, { worktree: { base: "theirs", branch: "feat/new" } });
  const tracking = await rig.ready(clone, { worktree: { branch: "theirs" } });
  const pending = await rig.create(clone, { worktree: { branch: "mine" } });
  expect(await refusal(clone, { branch: "mine" })).toMatch(
    /^409 The branch mine is checked out in .*base of a new/,
  );
  await rig.untilState(pending.id, "ready");
  expect([fresh, tracking, pending].map(({ cwd }) => line(cwd, "status", "-sb", "-uno"))).toEqual([
    "## feat/new",
    "## theirs...origin/theirs",
    "## mine",
  ]);
  expect([read(fresh.cwd, "b.txt"), read(fresh.cwd, "hooked")]).toEqual(["theirs", "1\n"]);
});

test("a new branch has what was merged on the remote, unless the base has commits of its own", async () => {
  const origin = rig.repository("hosted");
  git(rig.relay.userHome, "clone", origin, "lagging");
  const clone = join(rig.relay.userHome, "lagging");
  const headOf = (folder: string): string => line(folder, "rev-parse", "HEAD");
  const startOf = async (worktree: true | { base: string }): Promise<string> =>
    headOf((await rig.ready(clone, { worktree })).cwd);
  const before = headOf(clone);
  commit(origin, { "fix.txt": "merged" });
  git(clone, "fetch");

  const { id, cwd } = await rig.ready(clone);
  expect([headOf(cwd), headOf(clone)]).toEqual([headOf(origin), before]);
  expect(JSON.stringify(await rig.relay.items(id))).toContain("starts from origin/main");
  expect(await startOf({ base: "main" })).toBe(headOf(origin));
  expect(await startOf({ base: "HEAD" })).toBe(before);
  commit(clone, { "mine.txt": "not pushed" });
  expect(await startOf(true)).toBe(headOf(clone));
});

test("bad input gets its cause and remedy, and makes nothing", async () => {
  const { userHome, folder } = rig.relay;
  const bad = rig.repository("bad");
  git(bad, "branch", "fix/cents");
  write(bad, { "new/a.txt": "" });
  const empty = join(userHome, "empty");
  mkdirSync(empty);
  git(empty, "init");

  expect(await refusal(folder)).toMatch(/^422 .* is not in a project's git repository.*git init/);
  expect(await refusal(empty)).toMatch(/^409 .*no commits yet.*Make a first commit/);
  expect((await rig.relay.api("GET /api/repository", { query: { cwd: empty } })).obstacle).toContain(
    "no commits",
  );
  expect(await refusal(bad, { branch: "main" })).toContain(`409 The branch main is checked out in ${bad}`);
  expect(await refusal(bad, { branch: "fix" })).toContain(
    "409 Git cannot have a branch fix beside fix/cents",
  );
  expect(await refusal(join(bad, "new"))).toMatch(/^409 The folder new is not in main. Commit it/);
  expect(await refusal("me/shop", true, "claude-cloud")).toContain("422 This agent works on another machine");
  for (const base of ["nope", "--all", "^main", "main..main", "a\0b"])
    expect(await refusal(bad, { base })).toMatch(/^422 The repository has no branch, tag or commit/);
  for (const branch of ["a b", "-D", "a..b", "HEAD", "x.lock", "@{-1}", "a\0b"])
    expect(await refusal(bad, { branch })).toMatch(/^422 Git does not allow/);
  expect(existsSync(join(rig.root, "bad"))).toBe(false);

  write(userHome, { ".gitignore": "*\n!.gitignore\n" });
  commitAll(userHome);
  expect(await refusal(folder)).toMatch(/^422 .* is not in a project's git repository/);
  expect(await rig.relay.api("GET /api/repository", { query: { cwd: folder } })).toEqual({
    repository: false,
  });
  rmSync(join(userHome, ".git"), { recursive: true });
});

test.each(["merge", "rebase"])(
  "during a %s it starts from the last commit before, and says so",
  async (operation) => {
    const busy = rig.repository(operation);
    git(busy, "switch", "--create", "other");
    commit(busy, { "a.txt": "other\n" });
    git(busy, "switch", "main");
    commit(busy, { "a.txt": "main\n" });
    expect(() => git(busy, operation, "other")).toThrow();
    const { id, cwd } = await rig.ready(busy);
    expect(read(cwd, "a.txt")).toBe("main\n");
    expect(await rig.notices(id)).toContain(`A ${operation} is in progress in ${busy}`);
  },
);

test("a set-up command that fails or is stopped says so, and the message goes on", async () => {
  const project = rig.repository("setup");
  await rig.setSetup(project, "exit 3");
  const failed = await rig.create(project);
  await rig.say(failed.id);
  expect(await rig.notices(failed.id)).toContain("The set-up command failed.");

  await rig.setSetup(project, "touch begun; sleep 600");
  const { id, cwd } = await rig.create(project);
  const said = rig.say(id);
  await until(() => existsSync(join(cwd, "begun")));
  await rig.relay.api("POST /api/jobs/:id/stop", { params: { id: await rig.lastJob(id) } });
  await said;
  expect(await rig.notices(id)).toContain("The set-up command was stopped.");
});

test("a checkout that fails says why, and the next message tries again", async () => {
  const project = rig.repository("filtered", { "a.txt": "one\n", ".gitattributes": "a.txt filter=secret\n" });
  git(project, "config", "filter.secret.smudge", "echo No key >&2; false");
  git(project, "config", "filter.secret.clean", "cat");
  git(project, "config", "filter.secret.required", "true");
  const { id, cwd } = await rig.create(project);
  await rig.untilState(id, "failed");
  expect(await rig.notices(id)).toMatch(/^The worktree is not ready.*No key.*Send a message to try again.$/s);
  expect(existsSync(cwd)).toBe(false);

  git(project, "config", "filter.secret.smudge", "tr a-z A-Z");
  await rig.say(id);
  expect(read(cwd, "a.txt")).toBe("ONE\n");
});

test("a submodule that you have not checked out is fetched, and one that cannot be is named", async () => {
  const project = rig.repository("fetching");
  const lib = rig.repository("fetched");
  addSubmodule(project, lib, "lib");
  git(project, "submodule", "deinit", "lib");
  const refused = await rig.ready(project);
  expect(await rig.notices(refused.id)).toMatch(/^A submodule is missing.*transport 'file' not allowed/s);

  write(rig.relay.userHome, { ".gitconfig": '[protocol "file"]\nallow = always\n' });
  expect(read((await rig.ready(project)).cwd, "lib/a.txt")).toBe("one\n");
});
