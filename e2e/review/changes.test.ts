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
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { commitAll, git, PNG, SCRIPTED_SVG, STRAY_BYTE, writeFiles } from "../workspace/rig.ts";
import { code, manyFiles } from "./rig.ts";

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
    changes: (query = {}) => relay.api("GET /api/conversations/:id/changes", { params, query }),
    diff: (path: string, oldPath?: string, more = {}) =>
      relay.api("GET /api/conversations/:id/diff", { params, query: { path, oldPath, ...more } }),
    post: (action: string, body: object) =>
      relay.request("POST", `/api/conversations/${params.id}/${action}`, {
        id: crypto.randomUUID(),
        ...body,
      }),
    picture: (query: Record<string, string>) =>
      fetch(`${relay.url}/api/conversations/${params.id}/diff/picture?${new URLSearchParams(query)}`, {
        headers: { authorization: `Bearer ${relay.token}` },
      }),
  };
}

test("a folder that is no repository, one with no commit, and a detached one", async () => {
  const { folder, changes, diff } = await project({ "a.txt": "one\n" });
  expect(await changes()).toEqual({ repository: false });
  // As Codex's sandbox leaves it.
  mkdirSync(join(folder, ".git"));
  expect(await changes()).toEqual({ repository: false });

  git(folder, "init", "--initial-branch=main");
  const marks = { digest: expect.any(String), version: expect.any(String) };
  const files = [{ path: "a.txt", status: "added", added: 1, removed: 0, ...marks }];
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
    { path: "link.txt", status: "modified" },
    { path: "logo.png", status: "added", opaque: "binary" },
    { path: "new name.txt", oldPath: "old name.txt", status: "renamed", added: 0 },
    { path: "huge", status: "added", opaque: "huge", digest: expect.any(String) },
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

test("a huge file is not compared or even read, whether it is new or changed", async () => {
  const { folder, changes, diff } = await project({ grown: "" });
  commitAll(folder);
  writeFiles(folder, { vast: "" });

  // They take no room, but reading one would take an hour.
  truncateSync(join(folder, "grown"), 2 ** 40 + 1);
  truncateSync(join(folder, "vast"), 2 ** 40);
  expect((await changes()).files).toMatchObject([
    { path: "grown", status: "modified", opaque: "huge" },
    { path: "vast", status: "added", opaque: "huge" },
  ]);
  expect(await diff("vast")).toMatchObject({ file: { opaque: "huge" }, hunks: [] });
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

test("a large untracked folder is one entry, which can be looked into and not discarded", async () => {
  const { folder, changes, diff, post } = await project({ "src/a.ts": "1\n" });
  commitAll(folder);
  writeFiles(folder, {
    ...manyFiles("node_modules/left-pad", fileLimits.changedFiles),
    ...manyFiles("src/généré", 101),
    ...manyFiles("small", 2),
    "node_modules/README": "Hello\n",
    "src/a.ts": "2\n",
    "zebra.ts": "new\n",
  });
  const { files, omitted } = await changes();
  expect([files.map((file) => [file.path, file.opaque, file.files].join(" ").trim()), omitted]).toEqual([
    ["small/0.js", "small/1.js", "src/a.ts", "zebra.ts", "node_modules folder 1001", "src/généré folder 101"],
    0,
  ]);
  expect((await changes({ under: "node_modules" })).files).toMatchObject([
    { path: "node_modules/README", added: 1 },
    { path: "node_modules/left-pad", files: 1000 },
  ]);
  expect((await changes({ under: "src/généré" })).files).toHaveLength(101);
  expect(await diff("node_modules/left-pad")).toMatchObject({ file: { opaque: "folder" }, hunks: [] });
  expect((await diff("node_modules/README")).hunks).toHaveLength(1);
  await expect(changes({ under: "../elsewhere" })).rejects.toThrow("422");
  expect((await post("discard", { path: "node_modules" })).status).toBe(409);
  expect(existsSync(join(folder, "node_modules/README"))).toBe(true);
});

test("more context has the new file's numbers, and a hunk among it is still discarded exactly", async () => {
  const { folder, diff, post } = await project({ "a.ts": code(60) });
  commitAll(folder);
  const edited = code(60, { 10: "one\ntwo\nthree", 40: "forty" });
  writeFiles(folder, { "a.ts": edited });
  const whole = await diff("a.ts", undefined, { context: "30-999 1-35" });
  const shown = whole.hunks.flatMap(({ lines }) => lines).filter(({ kind }) => kind !== "removed");
  expect(shown.map(({ number, text }) => [number, text])).toEqual(
    edited.split("\n", 62).map((text, at) => [at + 1, text]),
  );
  expect(whole.oldLineCount).toBe(60);
  await expect(diff("a.ts", undefined, { context: "9-1" })).rejects.toThrow("422");
  await expect(diff("a.ts", undefined, { context: "1-5001" })).rejects.toThrow("413");

  await post("discard", { path: "a.ts", hunk: whole.hunks[1].range, version: whole.version });
  expect(readFileSync(join(folder, "a.ts"), "utf8")).toBe(code(60, { 40: "forty" }));
});

test("a digest changes with the diff, and not with a rewrite of the same bytes or a commit", async () => {
  const { folder, changes } = await project({ "a.txt": "1\n" });
  commitAll(folder);
  async function digestAfter(text: string): Promise<string> {
    writeFiles(folder, { "a.txt": text });
    return (await changes()).files[0].digest;
  }
  const [other, first] = [await digestAfter("3\n"), await digestAfter("2\n")];
  expect(other).not.toBe(first);
  expect(await digestAfter("2\n")).toBe(first);
  git(folder, "commit", "--all", "--message=Two");
  const { commits } = await changes({ scope: "branch" });
  expect((await changes({ commit: commits[0].id })).files[0].digest).toBe(first);
  expect((await changes({ commit: commits[1].id })).files).toMatchObject([{ status: "added" }]);
});

test("a picture is served before and after, in a sandbox, and nothing else is", async () => {
  const { folder, picture } = await project({ "logo.png": PNG, "same.png": PNG });
  commitAll(folder);
  writeFiles(folder, { "logo.png": SCRIPTED_SVG, "page.png": "<script>alert(1)</script>" });
  symlinkSync(join(folder, "same.png"), join(folder, "link.png"));
  const before = await picture({ path: "logo.png", side: "before" });
  expect(Buffer.from(await before.arrayBuffer())).toEqual(PNG);
  const after = await picture({ path: "logo.png", side: "after" });
  expect(await after.text()).toBe(SCRIPTED_SVG);
  expect(after.headers.get("content-type")).toBe("image/svg+xml");
  expect(after.headers.get("content-security-policy")).toStartWith("sandbox;");
  for (const path of ["page.png", "link.png", "same.png"])
    expect((await picture({ path, side: "after" })).status).toBe(404);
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
  const { commits } = await changes({ scope: "branch" });
  await diff("a.txt", undefined, { commit: commits[0].id });
  await diff("a.txt", undefined, { scope: "branch", context: "1-9" });
  expect(existsSync(marker)).toBe(false);
  git(folder, "diff", "a.txt");
  expect(existsSync(marker)).toBe(true);
});
