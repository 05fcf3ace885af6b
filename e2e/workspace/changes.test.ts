import { afterAll, beforeAll, expect, test } from "bun:test";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileLimits } from "../../shared/features/files.ts";
import { writeFiles } from "../previews/rig.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { commitAll, git, PNG, STRAY_BYTE } from "./rig.ts";

let relay: TestRelay;
beforeAll(async () => {
  relay = await startRelay();
});
afterAll(() => relay.close());

const numbered = (count: number, word: string) =>
  Array.from({ length: count }, (_, n) => `${word} ${n}\n`).join("");

async function project(files: Record<string, string | Uint8Array>, inside = "") {
  const folder = mkdtempSync(join(relay.folder, "a: project "));
  writeFiles(folder, files);
  const params = { id: (await relay.createConversation("demo", { cwd: join(folder, inside) })).id };
  return {
    folder,
    changes: () => relay.api("GET /api/conversations/:id/changes", { params }),
    diff: (path: string, oldPath?: string) =>
      relay.api("GET /api/conversations/:id/diff", { params, query: { path, oldPath } }),
  };
}

test("a folder that is no repository, one with no commit, and a detached one", async () => {
  const { folder, changes, diff } = await project({ "a.txt": "one\n" });
  expect(await changes()).toEqual({ repository: false });
  // As Codex's sandbox leaves it.
  mkdirSync(join(folder, ".git"));
  expect(await changes()).toEqual({ repository: false });

  git(folder, "init", "--initial-branch=main");
  const files = [{ path: "a.txt", status: "added", added: 1, removed: 0 }];
  expect(await changes()).toEqual({ repository: true, branch: "main", files, omitted: 0 });
  expect((await diff("a.txt")).hunks[0].lines).toEqual([
    { kind: "added", number: 1, text: "one", ending: "lf" },
  ]);

  commitAll(folder);
  git(folder, "checkout", "--detach");
  expect(await changes()).toEqual({ repository: true, commit: expect.any(String), files: [], omitted: 0 });
});

test("every kind of change is listed, and the repository is left as it was", async () => {
  const odd = '-说明 "1"\t*.md';
  const { folder, changes, diff } = await project({
    ".gitignore": "ignored\n",
    "old name.txt": numbered(20, "moved"),
    "gone.txt": "-- a\n",
    "same.txt": "same\n",
    "link.txt": "a file\n",
    [odd]: "one\ntwo\n",
  });
  commitAll(folder);
  renameSync(join(folder, "old name.txt"), join(folder, "new name.txt"));
  for (const name of ["gone.txt", "link.txt"]) rmSync(join(folder, name));
  symlinkSync("same.txt", join(folder, "link.txt"));
  writeFiles(folder, {
    [odd]: "one\n2",
    "same.txt": "same\n",
    "logo.png": PNG,
    ignored: "x",
    huge: "",
    "inner/a": "",
  });
  truncateSync(join(folder, "huge"), fileLimits.comparedBytes + 1);
  git(join(folder, "inner"), "init");
  const state = () => [readFileSync(join(folder, ".git/index")), git(folder, "count-objects")];
  const before = state();

  expect((await changes()).files).toMatchObject([
    { path: odd, status: "modified", added: 1, removed: 1 },
    { path: "gone.txt", status: "deleted", removed: 1 },
    { path: "huge", status: "added", opaque: "huge" },
    { path: "link.txt", status: "modified" },
    { path: "logo.png", status: "added", opaque: "binary" },
    { path: "new name.txt", oldPath: "old name.txt", status: "renamed", added: 0 },
    { path: "inner", opaque: "repository" },
  ]);
  expect((await diff(odd)).hunks[0].lines).toEqual([
    { kind: "context", number: 1, text: "one", ending: "lf" },
    { kind: "removed", number: 2, text: "two", ending: "lf" },
    { kind: "added", number: 2, text: "2", ending: "none" },
  ]);
  expect((await diff("gone.txt")).hunks[0].lines).toMatchObject([{ kind: "removed", text: "-- a" }]);
  expect((await diff("link.txt")).hunks.flatMap(({ lines }) => lines)).toMatchObject([
    { text: "a file" },
    { text: "same.txt" },
  ]);
  expect(await diff("new name.txt", "old name.txt")).toMatchObject({
    file: { status: "renamed" },
    hunks: [],
  });
  expect(await diff("inner")).toMatchObject({ hunks: [] });
  expect(state()).toEqual(before);
});

test("CRLF, bytes that are not UTF-8 and very long diffs are readable", async () => {
  const { folder, changes, diff } = await project({ "dos.txt": "a\r\nb\r\n" });
  commitAll(folder);
  writeFiles(folder, {
    "dos.txt": "a\r\nb\n",
    "latin.txt": Buffer.from("café\n", "latin1"),
    "stray.txt": STRAY_BYTE.bytes,
    "long.txt": numbered(fileLimits.shownLines * 2, "line"),
    "wide.txt": "é".repeat(fileLimits.shownBytes),
  });
  expect((await diff("dos.txt")).hunks[0].lines.map(({ text, ending }) => text + ending)).toEqual([
    "acrlf",
    "bcrlf",
    "blf",
  ]);
  expect((await diff("latin.txt")).hunks[0].lines[0].text).toBe("caf\uFFFD");
  expect((await diff("stray.txt")).hunks[0].lines[0].text).toBe(STRAY_BYTE.line);
  expect(await diff("long.txt")).toMatchObject({
    truncated: true,
    file: { added: fileLimits.shownLines * 2 },
  });
  const wide = await diff("wide.txt");
  expect([wide.truncated, wide.hunks[0].lines[0].text.at(-1)]).toEqual([true, "é"]);

  if (process.platform !== "linux") return;
  writeFileSync(Buffer.concat([Buffer.from(`${folder}/`), Buffer.from("é.txt", "latin1")]), "x");
  expect((await changes()).files).toHaveLength(6);
});

test("only so many files are listed", async () => {
  const { folder, changes } = await project({});
  git(folder, "init");
  for (let n = 0; n < fileLimits.changedFiles + 7; n++) writeFileSync(join(folder, `${n}`), "");
  expect(await changes()).toMatchObject({ files: { length: fileLimits.changedFiles }, omitted: 7 });
});

test("a conversation in a subfolder sees only that folder", async () => {
  const { folder, changes, diff } = await project({ "web/a.txt": "1\n", "b.txt": "1\n" }, "web");
  commitAll(folder);
  writeFiles(folder, { "web/a.txt": "2\n", "web/new.txt": "new\n", "b.txt": "2\n", "c.txt": "" });
  expect((await changes()).files).toMatchObject([{ path: "a.txt" }, { path: "new.txt" }]);
  expect((await diff("a.txt")).hunks).toHaveLength(1);
  await expect(diff("../b.txt")).rejects.toThrow("422");
  await expect(diff(":/b.txt")).rejects.toThrow("404");
});

test("project files laid out as a bare repository are not taken for one", async () => {
  const { folder, changes, diff } = await project({ "posing/objects/x": "", "posing/refs/x": "" }, "posing");
  commitAll(folder);
  writeFiles(folder, {
    "posing/HEAD": "ref: refs/heads/main\n",
    "posing/config": "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n",
  });
  expect(await changes()).toEqual({ repository: false });
  await expect(diff("config")).rejects.toThrow("404");
});

test("a git inside the project is never run, and one that is too old is refused", async () => {
  const tools = realpathSync(mkdtempSync(join(relay.root, "tools-")));
  const marker = join(tools, "ran");
  const script = `#!/bin/sh\necho > ${marker}\necho git version 2.37.7\n`;
  writeFileSync(join(tools, "git"), script, { mode: 0o755 });
  await using own = await startRelay({ env: { PATH: `${tools}:/usr/local/bin:/usr/bin:/bin` } });
  async function changesIn(cwd: string) {
    git(cwd, "init");
    const params = { id: (await own.createConversation("demo", { cwd })).id };
    return own.api("GET /api/conversations/:id/changes", { params });
  }

  expect(await changesIn(tools)).toMatchObject({ files: [{ path: "git" }] });
  expect(existsSync(marker)).toBe(false);
  await expect(changesIn(own.folder)).rejects.toThrow("needs git 2.38.0 or later");
  expect((await own.run("doctor")).stdout).toMatch(/warning +Git .*needs git 2.38.0/);
});

test("no program that the repository's configuration names is run", async () => {
  const { folder, changes, diff } = await project({ "a.txt": "1\n", "b.md": "1\n" });
  commitAll(folder);
  const marker = join(relay.root, "ran");
  const program = join(relay.root, "program");
  for (const path of [program, join(folder, ".git/hooks/post-index-change")]) {
    writeFileSync(path, `#!/bin/sh\ntouch ${marker}\n`, { mode: 0o755 });
  }
  const keys = [
    "core.fsmonitor",
    "diff.external",
    "diff.own.textconv",
    "diff.own.command",
    "filter.a=b.clean",
    "filter.long.process",
  ];
  for (const key of keys) git(folder, "config", key, program);
  git(folder, "config", "filter.long.required", "true");
  const attributes = "*.txt filter=a=b diff=own\n*.md filter=long\n";
  writeFiles(folder, {
    ".git/info/attributes": attributes,
    "a.txt": "2\n",
    "b.md": "2\n",
    "new.txt": "new\n",
  });

  expect((await changes()).files).toHaveLength(3);
  for (const path of ["a.txt", "b.md"])
    expect((await diff(path)).hunks[0].lines).toMatchObject([{ text: "1" }, { text: "2" }]);
  expect(existsSync(marker)).toBe(false);
  git(folder, "diff", "a.txt");
  expect(existsSync(marker)).toBe(true);
});
