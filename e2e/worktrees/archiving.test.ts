import { afterAll, beforeAll, expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { isAlive } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { commitAll, git } from "../workspace/rig.ts";
import { addSubmodule, commit, line, type Rig, read, snapshot, startRig, write } from "./rig.ts";

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
});
afterAll(() => rig.close());

function collectGarbage(repository: string): void {
  git(repository, "reflog", "expire", "--expire=now", "--all");
  git(repository, "gc", "--prune=now");
}

const worktreeCount = (repository: string) => line(repository, "worktree", "list").split("\n").length - 1;

test("a project with submodules and an ignored .env builds, keeps its work, and leaves nothing behind", async () => {
  const lib = rig.repository("lib", { "lib.txt": "lib\n" });
  addSubmodule(lib, rig.repository("deep", { "deep.txt": "deep\n" }), "deep");
  const app = rig.repository("app", {
    "a.txt": "one\n",
    ".gitignore": ".env\nnode_modules\n",
    ".worktreeinclude": ".env\n",
  });
  addSubmodule(app, lib, "vendor/lib");
  write(app, { ".env": "KEY=1\n" });
  await rig.setSetup(
    app,
    "mkdir node_modules && cat .env vendor/lib/lib.txt vendor/lib/deep/deep.txt > node_modules/built",
  );

  const { id, cwd } = await rig.create(app);
  const { agent } = await rig.say(id);
  expect(read(cwd, "node_modules/built")).toBe("KEY=1\nlib\ndeep\n");
  expect(line(join(cwd, "vendor/lib"), "remote", "get-url", "origin")).toBe(lib);
  write(cwd, { "a.txt": "edited\n", ".env": "KEY=2\n" });
  expect((await rig.putAway(id)).unsaved.files.sort()).toEqual([".env", "a.txt"]);
  expect([existsSync(cwd), isAlive(agent.pid), worktreeCount(app)]).toEqual([false, false, 0]);

  await rig.say(id);
  expect([read(cwd, "a.txt"), read(cwd, "node_modules/built")]).toEqual(["edited\n", "KEY=2\nlib\ndeep\n"]);
  expect(git(cwd, "status", "--porcelain", "--branch")).toBe("## task\n M a.txt\n");
  expect(await rig.notices(id)).toBe("");

  const head = commit(cwd, { ".env": "KEY=1\n" });
  await rig.putAway(id, "gone");
  expect([existsSync(rig.root), line(app, "for-each-ref", "refs/beckon")]).toEqual([false, ""]);
  await rig.bringBack(id);
  expect(line(cwd, "rev-parse", "HEAD")).toBe(head);

  const untouched = await rig.ready(app, { title: "Untouched" });
  await Promise.all([rig.remove(id), rig.remove(untouched.id)]);
  await until(() => rig.relay.query("SELECT id FROM worktrees").length === 0);
  expect([existsSync(rig.root), line(app, "branch", "--format=%(refname:short)")]).toEqual([
    false,
    "main\ntask",
  ]);
});

test("every kind of uncommitted work comes back byte for byte, after git has collected its garbage", async () => {
  const big = Buffer.alloc(5_000_000, "big");
  const names = [
    "staged",
    "deleted",
    "removed",
    "renamed",
    "mode",
    "hidden",
    "swapped/file",
    "same/a\nb",
    "é",
  ];
  const project = rig.repository("bytes", {
    ...Object.fromEntries(names.map((name) => [name, `${name}\n`])),
    ".gitignore": "*.db\nnode_modules\ntarget\ndist\n",
    ".gitattributes": "*.bat eol=crlf\n",
    "run.bat": "a\n",
    empty: "",
    big,
  });
  symlinkSync("staged", join(project, "link"));
  addSubmodule(project, rig.repository("module"), "module");
  commit(project, {});
  const { id, cwd } = await rig.ready(project);

  git(cwd, "switch", "--detach");
  commit(cwd, { "lf.bat": "a\n" });
  write(cwd, { staged: "only in the index\n", intended: "i" });
  git(cwd, "add", "staged");
  git(cwd, "add", "--intent-to-add", "intended");
  git(cwd, "rm", "removed");
  git(cwd, "mv", "renamed", "moved");
  git(cwd, "update-index", "--assume-unchanged", "hidden");
  write(cwd, {
    staged: "and edited\r\n",
    hidden: "edited",
    "new/large": big,
    "local.db": "rows",
    "dist/notes": "n",
  });
  write(cwd, { "nested/a": "a" });
  commitAll(join(cwd, "nested"));
  const unpushed = commit(join(cwd, "module"), { "b.txt": "unpushed" });
  write(cwd, { "module/c.txt": "untracked" });
  rmSync(join(cwd, "deleted"));
  rmSync(join(cwd, "swapped"), { recursive: true });
  symlinkSync(join(project, "swapped"), join(cwd, "swapped"));
  symlinkSync("nowhere", join(cwd, "dangling"));
  mkdirSync(join(cwd, "hollow"));
  chmodSync(join(cwd, "mode"), 0o700);
  const before = snapshot(cwd);
  write(cwd, { "node_modules/x/big": big, "target/CACHEDIR.TAG": "", "target/big": big });

  expect((await rig.putAway(id)).unsaved.commitCount).toBe(1);
  const { bytes } = await rig.relay.api("GET /api/worktrees/sizes");
  expect(Math.floor(bytes[id] / big.length)).toBe(1);
  expect(read(project, "swapped/file")).toBe("swapped/file\n");
  git(project, "worktree", "prune");
  collectGarbage(project);
  await rig.bringBack(id);

  expect(snapshot(cwd)).toEqual(before);
  expect(git(cwd, "show", ":staged")).toBe("only in the index\n");
  expect(line(join(cwd, "module"), "rev-parse", "HEAD")).toBe(unpushed);
  git(cwd, "fsck", "--no-dangling");
});

test("the work comes back if its branch was deleted, has moved, or is checked out elsewhere", async () => {
  const project = rig.repository("branches");
  const { id, cwd } = await rig.ready(project);
  commit(cwd, { "b.txt": "committed" });
  write(cwd, { "a.txt": "mine\n" });

  async function after(meanwhile: () => void): Promise<string> {
    await rig.putAway(id);
    meanwhile();
    await rig.bringBack(id);
    expect([read(cwd, "a.txt"), read(cwd, "b.txt")]).toEqual(["mine\n", "committed"]);
    const { branch } = await rig.relay.conversation(id);
    expect(git(cwd, "status", "--porcelain", "--branch")).toBe(`## ${branch}\n M a.txt\n`);
    return (await rig.texts(id, "notice")).at(-1);
  }
  const advance = (files: Record<string, string>) => () => {
    git(project, "switch", "task");
    commit(project, files);
    git(project, "switch", "main");
  };

  expect(
    await after(() => {
      git(project, "branch", "-D", "task");
      collectGarbage(project);
    }),
  ).toMatch(/task had been deleted.* task\.$/);
  expect(await after(advance({ "c.txt": "new" }))).toBe("task has new commits, which are here now.");
  expect(await after(advance({ "a.txt": "theirs\n" }))).toMatch(/task has moved.* task-2\.$/);
  expect(await after(() => git(project, "switch", "task-2"))).toContain(
    `task-2 is checked out in ${project}`,
  );
});

test("a merge in progress is left in place and says why, and is put away once it is over", async () => {
  const project = rig.repository("merging");
  const { id, cwd } = await rig.ready(project);
  commit(project, { "a.txt": "main\n" });
  commit(cwd, { "a.txt": "task\n" });
  expect(() => git(cwd, "merge", "main")).toThrow();
  const before = snapshot(cwd);
  expect((await rig.putAway(id, "left")).problem).toBe("A merge is in progress there. Finish or abort it.");
  expect(await rig.notices(id)).toContain("The worktree was not put away. A merge is in progress");
  expect(snapshot(cwd)).toEqual(before);

  git(cwd, "merge", "--abort");
  await rig.relay.api("PATCH /api/worktrees/:id", { params: { id }, body: { open: false } });
  await rig.untilState(id, undefined);
});

test("a folder that has been given a repository of its own is left in place", async () => {
  const { id, cwd } = await rig.ready(rig.repository("replaced"));
  rmSync(join(cwd, ".git"));
  commitAll(cwd);
  expect((await rig.putAway(id, "left")).problem).toContain("Git no longer knows the folder as a worktree");
  expect(read(cwd, "a.txt")).toBe("one\n");
});

test("it is put away only with the last conversation in it, and any of them brings it back", async () => {
  const project = rig.repository("shared", { "web/a.txt": "one\n" });
  const first = await rig.ready(project);
  const second = await rig.create(join(first.cwd, "web"), { worktree: undefined });
  expect(second.sourceCwd).toBe(join(project, "web"));
  write(first.cwd, { "work.txt": "work" });
  await rig.remove(first.id);
  await rig.say(second.id);
  expect(await rig.relay.items(second.id)).not.toContainEqual(expect.objectContaining({ kind: "job" }));
  expect((await rig.relay.request("DELETE", `/api/worktrees/${first.id}`)).status).toBe(409);

  await rig.archive(second.id);
  await rig.untilState(first.id, "kept");
  for (const archived of [false, true, false, true]) await rig.archive(second.id, archived);
  await rig.say(second.id);
  expect(read(first.cwd, "work.txt")).toBe("work");
});

test("archiving during set-up and coming straight back runs it again", async () => {
  const project = rig.repository("hasty");
  await rig.setSetup(project, "if [ -e begun ]; then touch done; else touch begun; sleep 600; fi");
  const { id, cwd } = await rig.create(project);
  await until(() => existsSync(join(cwd, "begun")));
  await rig.archive(id);
  await rig.say(id);
  expect([existsSync(join(cwd, "done")), await rig.notices(id)]).toEqual([true, ""]);
});

test("a worktree that was deleted by hand is made again from its branch, for a new agent", async () => {
  const project = rig.repository("by-hand");
  const { id, cwd } = await rig.create(project);
  const first = await rig.say(id);
  commit(cwd, { "b.txt": "committed" });
  git(cwd, "switch", "--detach");
  const loose = commit(cwd, { "c.txt": "on no branch" });
  rmSync(dirname(cwd), { recursive: true });

  const second = await rig.say(id);
  expect(second.agent.pid).not.toBe(first.agent.pid);
  expect(second.text).toContain("What was not committed went with the folder");
  expect([read(cwd, "b.txt"), line(cwd, "branch", "--show-current")]).toEqual(["committed", "task"]);
  expect(line(project, "rev-parse", "task-detached")).toBe(loose);
  expect(await rig.notices(id)).toMatch(/folder had been deleted.*\n.*task-detached/);
});

test("a deleted conversation's work stays listed until it is removed for good", async () => {
  const project = rig.repository("deleted");
  const { id, cwd } = await rig.ready(project);
  const head = commit(cwd, { "b.txt": "unmerged" });
  write(cwd, { "work.txt": "work" });
  await rig.remove(id);
  expect(await rig.untilState(id, "kept")).toMatchObject({
    conversations: [],
    unsaved: { files: ["work.txt"] },
  });

  const setOpen = (open: boolean) =>
    rig.relay.api("PATCH /api/worktrees/:id", { params: { id }, body: { open } });
  const stale = await rig.untilState(id, "kept");
  await setOpen(true);
  await rig.untilState(id, "ready");
  expect(read(cwd, "work.txt")).toBe("work");
  write(cwd, { "more.txt": "not yet shown" });
  await setOpen(false);
  const { version } = await rig.untilState(id, "kept");
  expect((await rig.relay.request("DELETE", `/api/worktrees/${id}?version=${stale.version}`)).status).toBe(
    409,
  );
  await rig.relay.api("DELETE /api/worktrees/:id", { params: { id }, query: { version } });
  await rig.untilState(id, undefined);
  expect([readdirSync(rig.root).includes("deleted"), line(project, "rev-parse", "task")]).toEqual([
    false,
    head,
  ]);
});

test("kept work outlasts a set-up command that writes over it", async () => {
  const project = rig.repository("overwritten", { ".gitignore": "*.db\n" });
  await rig.setSetup(project, "echo fresh > dev.db; echo same > same.db");
  const { id, cwd } = await rig.ready(project);
  write(cwd, { "dev.db": "my rows\n" });
  await rig.archive(id);
  await until(() => !existsSync(cwd));
  expect((await rig.relay.request("GET", `/api/conversations/${id}/changes`)).body.error.message).toContain(
    "Unarchive",
  );
  await rig.say(id);
  expect(read(cwd, "dev.db")).toBe("my rows\n");
  expect(await rig.notices(id)).toContain("put back as it was: dev.db.");
});
