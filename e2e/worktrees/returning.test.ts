import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { git } from "../workspace/rig.ts";
import { commit, line, type Rig, read, startRig, write } from "./rig.ts";

let rig: Rig;
beforeAll(async () => {
  rig = await startRig();
});
afterAll(() => rig.close());

function commitOn(project: string, branch: string, files: Record<string, string>): void {
  git(project, "switch", branch);
  write(project, files);
  git(project, "add", "--force", ...Object.keys(files));
  commit(project, {});
  git(project, "switch", "main");
}

test("the branch's new commits reach a converted file, and never replace an ignored one", async () => {
  const project = rig.repository("moved", {
    ".gitattributes": "*.bat eol=crlf\n",
    ".gitignore": "*.db\n",
    "run.bat": "one\r\n",
  });
  await rig.setSetup(project, "true");
  const { id, cwd } = await rig.ready(project);
  write(cwd, { "dev.db": "my rows" });
  await rig.putAway(id);
  commitOn(project, "task", { "run.bat": "two\r\n" });
  await rig.say(id);
  expect([read(cwd, "run.bat"), git(cwd, "status", "--porcelain")]).toEqual(["two\r\n", ""]);

  await rig.putAway(id);
  commitOn(project, "task", { "dev.db": "their rows" });
  await rig.bringBack(id);
  expect([read(cwd, "dev.db"), line(cwd, "branch", "--show-current")]).toEqual(["my rows", "task-2"]);
});

test("every version that was replaced during set-up is kept, when all else is committed or deleted", async () => {
  const project = rig.repository("replaced");
  const { id, cwd } = await rig.ready(project);
  write(cwd, { "a.txt": "mine\n" });
  for (const version of ["first", "second"]) {
    await rig.putAway(id);
    await rig.setSetup(project, `printf ${version} > a.txt`);
    await rig.bringBack(id);
    expect(read(cwd, "a.txt")).toBe("mine\n");
  }
  const annex = join(dirname(cwd), `.${basename(cwd)}.beckon`);
  const kept = async () => (await rig.putAway(id)).unsaved.files.map((name) => read(annex, name)).sort();
  commit(cwd, {});
  expect(await kept()).toEqual(["first", "second"]);

  await rig.setSetup(project, "");
  await rig.bringBack(id);
  rmSync(cwd, { recursive: true });
  expect(await kept()).toEqual(["first", "second"]);
});

test("kept files whose folders set-up has replaced are named and kept, and the conversation goes on", async () => {
  const project = rig.repository("blocked");
  const { id, cwd } = await rig.ready(project);
  const names = ["dangling/a", "file/a", "linked/deep/a"];
  write(cwd, Object.fromEntries([...names, "z.txt"].map((name) => [name, name])));
  await rig.putAway(id);
  await rig.setSetup(
    project,
    'rm -r dangling file linked z.txt; ln -s nowhere dangling; touch file; ln -s "$BECKON_PROJECT" linked',
  );
  await rig.say(id);
  const [, listed, folder] = /could not be put back.*ran: (.*)\. Copy it from (.*)\.$/m.exec(
    await rig.notices(id),
  );
  expect([listed.split(", ").sort(), names.map((name) => read(folder, name))]).toEqual([names, names]);
  expect([read(cwd, "z.txt"), existsSync(join(project, "deep"))]).toEqual(["z.txt", false]);
});

test("a deleted branch comes back under another name if a new branch rules out its own", async () => {
  const project = rig.repository("prefix");
  const clean = await rig.ready(project, { worktree: { branch: "fix/tax" } });
  const edited = await rig.ready(project, { worktree: { branch: "fix/cents" } });
  write(edited.cwd, { "a.txt": "mine\n" });
  await Promise.all([rig.putAway(clean.id, "gone"), rig.putAway(edited.id)]);
  git(project, "branch", "-D", "fix/tax", "fix/cents");
  git(project, "branch", "fix");
  await Promise.all([rig.bringBack(clean.id), rig.bringBack(edited.id)]);
  expect([clean, edited].map(({ cwd }) => git(cwd, "status", "--porcelain", "--branch"))).toEqual([
    "## fix-tax\n",
    "## fix-cents\n M a.txt\n",
  ]);
});

test("a fork's included file comes back from the folder that it was the same as", async () => {
  const project = rig.repository("included", { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  write(project, { ".env": "DB=dev\n" });
  const source = await rig.ready(project);
  const fork = await rig.fork(source.id);
  await rig.putAway(fork.id, "gone");
  write(source.cwd, { ".env": "DB=other\n" });
  await rig.bringBack(fork.id);
  expect(read(fork.cwd, ".env")).toBe("DB=dev\n");
});

test("work in a worktree that was left in place outlasts the set-up command too", async () => {
  const project = rig.repository("locked");
  const { id, cwd } = await rig.ready(project);
  write(cwd, { "dev.db": "my rows" });
  git(project, "worktree", "lock", cwd);
  await rig.putAway(id, "left");
  await rig.setSetup(project, "echo fresh > dev.db");
  await rig.bringBack(id);
  expect(read(cwd, "dev.db")).toBe("my rows");
});
