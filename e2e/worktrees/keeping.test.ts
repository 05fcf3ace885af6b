import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { commitAll, git } from "../workspace/rig.ts";
import { addSubmodule, commit, line, type Rig, read, startRig, write } from "./rig.ts";

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
});
afterAll(() => rig.close());

test("a file beside a Python environment is kept, and so is a repository among dependencies", async () => {
  const project = rig.repository("dependencies", { ".gitignore": "node_modules\n" });
  const { id, cwd } = await rig.ready(project);
  for (const folder of ["env", ".venv", "tagged"])
    write(join(cwd, folder), { "pyvenv.cfg": "", ".gitignore": "*\n", "bin/python": "", "lib/a.py": "" });
  write(cwd, { "env/prod.yaml": "mine", "tagged/CACHEDIR.TAG": "", "tagged/notes": "mine" });
  write(cwd, { "node_modules/cloned/index.js": "mine" });
  commitAll(join(cwd, "node_modules/cloned"));
  await rig.putAway(id);
  await rig.bringBack(id);
  expect(["env", "tagged"].map((folder) => readdirSync(join(cwd, folder)).sort())).toEqual([
    [".gitignore", "prod.yaml"],
    [".gitignore", "notes"],
  ]);
  expect([existsSync(join(cwd, ".venv")), git(cwd, "status", "--porcelain")]).toEqual([false, ""]);
  expect(git(join(cwd, "node_modules/cloned"), "show", "HEAD:index.js")).toBe("mine");
});

/** Leaves a commit that only the log of HEAD knows. */
function experiment(folder: string): string {
  const start = line(folder, "branch", "--show-current") || line(folder, "rev-parse", "HEAD");
  git(folder, "switch", "--detach");
  const made = commit(folder, { "experiment.txt": crypto.randomUUID() });
  git(folder, "checkout", start);
  return made;
}

test("commits left on a detached HEAD are kept, and those that were amended or rebased are not", async () => {
  const project = rig.repository("detached");
  const { id, cwd } = await rig.ready(project);
  git(cwd, "switch", "--detach");
  commit(cwd, { "b.txt": "given a branch later" });
  git(cwd, "switch", "--force-create", "task");
  git(cwd, "switch", "--detach");
  git(cwd, "switch", "task");
  git(cwd, "commit", "--amend", "--message=Better");
  commit(project, { "c.txt": "main" });
  git(cwd, "rebase", "main");
  await rig.putAway(id, "gone");

  await rig.bringBack(id);
  const made = experiment(cwd);
  expect((await rig.putAway(id)).unsaved).toEqual({ files: [], fileCount: 0, commitCount: 1 });
  git(project, "gc", "--prune=now");
  await rig.bringBack(id);
  rmSync(cwd, { recursive: true });
  await rig.putAway(id, "gone");
  expect(line(project, "rev-parse", "task-detached")).toBe(made);
});

test("a submodule's commits are kept from another branch, a stash or its log, even if the folder is deleted", async () => {
  const project = rig.repository("modules");
  addSubmodule(project, rig.repository("module"), "lib");
  function onBranch(folder: string): string {
    git(folder, "switch", "--create", "side");
    const made = commit(folder, { "b.txt": crypto.randomUUID() });
    git(folder, "switch", "--detach", "HEAD~1");
    return made;
  }
  function inStash(folder: string): string {
    write(folder, { "a.txt": "stashed" });
    git(folder, "stash");
    return line(folder, "rev-parse", "stash");
  }

  async function check(work: (folder: string) => string): Promise<void> {
    const { id, cwd } = await rig.ready(project);
    const made = work(join(cwd, "lib"));
    expect((await rig.putAway(id)).unsaved.files).toEqual(["lib/"]);
    await rig.bringBack(id);
    rmSync(cwd, { recursive: true });
    await rig.putAway(id, "gone");
    const [, saved] = /never pushed. Their repositories are now in (.*)\.$/m.exec(await rig.notices(id));
    expect(line(saved, "--git-dir=lib", "--work-tree=.", "cat-file", "-t", made)).toBe("commit");
  }
  await Promise.all([onBranch, inStash, experiment].map(check));
});

test("it is left in place during a bisect, while it is locked, and while another worktree lies inside", async () => {
  const project = rig.repository("left", { ".gitignore": "node_modules\n" });
  for (const text of ["two", "three"]) commit(project, { "a.txt": text });
  const { id, cwd } = await rig.ready(project);
  async function problem(): Promise<string> {
    await rig.relay.api("PATCH /api/worktrees/:id", { params: { id }, body: { open: false } });
    return (await rig.untilState(id, "left")).problem;
  }

  git(cwd, "bisect", "start", "HEAD", "HEAD~2");
  expect(read((await rig.ready(cwd)).cwd, "a.txt")).toBe("three");
  expect((await rig.putAway(id, "left")).problem).toContain("A bisect is in progress");
  git(cwd, "bisect", "reset");
  git(project, "worktree", "lock", cwd);
  expect(await problem()).toContain("It is locked");
  git(project, "worktree", "unlock", cwd);
  git(cwd, "worktree", "add", "node_modules/inner");
  expect(await problem()).toContain("Another worktree lies inside it, at node_modules/inner");
});

test("a branch that was committed on and then reset outlasts its conversation", async () => {
  const project = rig.repository("reset");
  const conversation = await rig.ready(project);
  commit(conversation.cwd, { "b.txt": "work" });
  git(conversation.cwd, "reset", "--hard", "HEAD~1");
  await rig.remove(conversation.id);
  expect(await rig.branchesLeft(project)).toEqual(["main", "task"]);
});

test("it is put away when its conversation changes folder, although that works on", async () => {
  const project = rig.repository("moved-out");
  const { id, cwd } = await rig.create(project);
  await rig.say(id);
  write(cwd, { "work.txt": "work" });
  await rig.relay.api("PATCH /api/conversations/:id", { params: { id }, body: { cwd: project } });
  await rig.relay.send(id, "Go on there");
  const turn = await rig.turnWith("Go on there");
  expect((await rig.untilState(id, "kept")).unsaved.files).toEqual(["work.txt"]);
  turn.end();
});
