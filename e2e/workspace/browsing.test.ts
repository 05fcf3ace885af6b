import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileLimits } from "../../shared/features/files.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { commitAll, git, writeFiles } from "./rig.ts";

let relay: TestRelay;
beforeAll(async () => {
  relay = await startRelay();
});
afterAll(() => relay.close());

async function openIn(cwd: string) {
  const params = { id: (await relay.createConversation("demo", { cwd })).id };
  return {
    folder: (path?: string) => relay.api("GET /api/conversations/:id/folder", { params, query: { path } }),
    find: async (q: string) =>
      (await relay.api("GET /api/conversations/:id/paths", { params, query: { q } })).paths,
    grep: (q: string) => relay.api("GET /api/conversations/:id/grep", { params, query: { q } }),
    read: (query) => relay.api("GET /api/conversations/:id/file", { params, query }),
    resolve: async (...names: string[]) =>
      (await relay.api("POST /api/conversations/:id/mentions", { params, body: { names } })).paths,
  };
}

describe.each(["a repository", "a plain folder"])("in %s", (kind) => {
  let shop: Awaited<ReturnType<typeof openIn>>;
  let cwd: string;
  const holding = async (q: string) => (await shop.grep(q)).files.map(({ path }) => path);

  beforeAll(async () => {
    const top = join(relay.userHome, kind);
    cwd = join(top, "shop");
    writeFiles(top, { "beside.txt": "total" });
    writeFiles(cwd, {
      Makefile: "all:\n",
      "src/math.ts": "// Größe\r\n  export const total = a[0] * -1;\r\n",
      "src/index.ts": "",
      "src/gone.ts": "",
      "app/[id]/page.tsx": "TOTAL\n",
      "app/index.ts": "",
      "bin/test": "",
      "file10.bin": Buffer.from("total\0"),
      "file9.txt": "",
    });
    if (kind === "a repository") commitAll(top);
    rmSync(join(cwd, "src/gone.ts"));
    writeFiles(cwd, { "node_modules/x/lib.js": "total" });
    symlinkSync(top, join(cwd, "up"));
    symlinkSync(join(top, "beside.txt"), join(cwd, "linked.txt"));
    shop = await openIn(cwd);
  });

  test("the tree has folders first, and ends at the conversation's folder", async () => {
    const names = (await shop.folder()).entries.map(({ name, isFolder }) => name + (isFolder ? "/" : ""));
    expect(names.join(" ")).toBe("app/ bin/ node_modules/ src/ up/ file9.txt file10.bin linked.txt Makefile");
    expect((await shop.folder("app/[id]")).entries).toEqual([{ name: "page.tsx", isFolder: false }]);
    for (const path of ["..", "up", relay.home])
      await expect(shop.folder(path)).rejects.toThrow("outside this conversation");
    await expect(shop.folder("Makefile")).rejects.toThrow("is a file");
  });

  test("a name is found by its words, if the file is there", async () => {
    expect(await shop.find("SRC ts")).toEqual(["src/math.ts", "src/index.ts"]);
    expect(await shop.find("beside")).toEqual([]);
  });

  test("contents are searched for the text as it is typed, in any case", async () => {
    expect(await holding("total")).toEqual(["app/[id]/page.tsx", "src/math.ts"]);
    expect(await holding("GRÖßE")).toEqual(["src/math.ts"]);
    expect(await holding("t.tal")).toEqual([]);
    expect(await holding("-1")).toEqual(["src/math.ts"]);
    expect((await shop.grep("a[0] *")).files[0].lines).toEqual([
      { number: 2, before: "export const total = ", match: "a[0] *", after: " -1;" },
    ]);
  });

  test("a name in a reply leads to the files that it may mean", async () => {
    expect(await shop.resolve("math.ts", "Makefile", "app/[id]/page.tsx", join(cwd, "bin/test"))).toEqual([
      ["src/math.ts"],
      ["Makefile"],
      ["app/[id]/page.tsx"],
      ["bin/test"],
    ]);
    expect(await shop.resolve("shop/src/math.ts")).toEqual([["src/math.ts"]]);
    expect((await shop.resolve("index.ts"))[0].sort()).toEqual(["app/index.ts", "src/index.ts"]);
    const none = ["Node.js", "ath.ts", "gone.ts", "test", "src", "linked.txt", "../beside.txt", "a\0b", ""];
    expect(await shop.resolve(...none)).toEqual(none.map(() => []));
  });
});

test("a search leaves out what git ignores and the relay's home, and runs nothing that the repository names", async () => {
  const top = join(relay.userHome, "ignoring");
  writeFiles(top, {
    ".gitignore": "dist\n",
    ".gitattributes": "* diff=x filter=x\n",
    "web/a.txt": "needle",
    "web/dist/a.txt": "needle",
  });
  commitAll(top);
  for (const key of ["diff.x.textconv", "filter.x.clean", "core.fsmonitor"])
    git(top, "config", key, `touch ${top}/ran; cat`);
  expect((await (await openIn(join(top, "web"))).grep("needle")).files.map(({ path }) => path)).toEqual([
    "a.txt",
  ]);
  expect(await Bun.file(join(top, "ran")).exists()).toBe(false);

  writeFiles(relay.home, { "secret.txt": "hidden words" });
  writeFiles(relay.root, { "open.txt": "hidden words" });
  expect((await (await openIn(relay.root)).grep("hidden words")).files.map(({ path }) => path)).toEqual([
    "open.txt",
  ]);
});

test("many matches, files and long lines are cut, and the answer says so", async () => {
  const cwd = join(relay.userHome, "many");
  mkdirSync(cwd);
  for (let index = 0; index <= fileLimits.folderEntries; index++) writeFiles(cwd, { [`f${index}`]: "hit\n" });
  writeFiles(cwd, { a: `${"x".repeat(9000)}hit${"y".repeat(9000)}\n`.repeat(25) });
  const many = await openIn(cwd);
  expect((await many.folder()).omitted).toBe(2);
  const { files, truncated } = await many.grep("hit");
  expect([files.length, truncated, files[0].omitted]).toEqual([fileLimits.foundFiles, true, 5]);
  expect(JSON.stringify(files[0].lines[0]).length).toBeLessThan(250);
});

test("a long file is read in parts that join up exactly", async () => {
  const lines = Array.from({ length: 12_000 }, (_, index) => `${index + 1} ${"語".repeat(index % 250)}`);
  lines[9000] = "z".repeat(2 * fileLimits.shownBytes);
  writeFiles(relay.folder, { "long.txt": lines.join("\r\n") });
  const { read } = await openIn(relay.folder);
  expect(await read({ path: "long.txt", from: 7000, limit: 2 })).toMatchObject({
    lines: lines.slice(6999, 7001),
    truncated: true,
  });
  expect(await read({ path: "long.txt", from: 12_001 })).toMatchObject({ lines: [], truncated: false });

  const parts = [await read({ path: "long.txt" })];
  while (parts.at(-1).truncated)
    parts.push(await read({ path: "long.txt", from: parts.at(-1).from + parts.at(-1).lines.length }));
  expect(parts.filter(({ isCut }) => isCut).map(({ from }) => from)).toEqual([9001]);
  expect(parts.flatMap((part) => part.lines).toSpliced(9000, 1)).toEqual(lines.toSpliced(9000, 1));
});
