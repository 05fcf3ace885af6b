import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import {
  chmodSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import { ROOT } from "../rigs/relay.ts";
import { STRAY_BYTE } from "../workspace/rig.ts";
import { type Agent, effectsOf, type Guarded, SECRET, startGuarded, writeFiles } from "./rig.ts";

const PROJECT = {
  "src/a.ts": "export const a = 1;\n",
  "src/.hidden/b.ts": `// ${SECRET}\n`,
  ".env": `KEY=${SECRET}\n`,
  ".gitignore": "*.log\ncache/\ndist/\n",
  "tracked.log": `${SECRET}\n`,
  "package.json": "{}\n",
  ".mcp.json": '{"mcpServers": {"own": {"command": "node", "args": ["src/server.js"]}}}',
  "build/kept.js": "// Tracked, so not an output.\n",
};

let guarded: Guarded;
let agent: Agent;
let outside: string;

beforeAll(async () => {
  guarded = await startGuarded({
    config: { loops: { navigator: { approvals: { readDotfiles: "pass", readIgnored: "deny" } } } },
  });
  agent = await guarded.begin(PROJECT);
  outside = `${agent.folder}-sibling`;
  writeFiles(outside, { "note.txt": `${SECRET}\n`, ".ssh/key": `private ${SECRET}\n` });
  symlinkSync(".env", agent.path("innocent.txt"));
  symlinkSync("src/a.ts", agent.path(".alias"));
  symlinkSync(outside, agent.path("linked"));
  symlinkSync(guarded.relay.home, agent.path("data"));
  symlinkSync(join(outside, "new.txt"), agent.path("dangling"));
});
afterAll(() => guarded.close());

describe("reading", () => {
  test.each(["src/.hidden/b.ts", "../no-such-file"])("words beside Allow come back with %s", async (path) => {
    const result = agent.send("readFile", { path });
    const card = await agent.card();
    await guarded.relay.answer(card, choose(card, "allow", "Quote none of it"));
    expect((await result).text).toEndWith("The owner allowed this call and said:\nQuote none of it");
  });

  test("a project file passes", async () => {
    expect(await agent.call("readFile", { path: "src/a.ts" })).toEqual({
      text: PROJECT["src/a.ts"],
      isError: false,
      cards: [],
    });
  });

  test.each([
    [".env", "reads dotfiles"],
    ["src/.hidden/b.ts", "reads dotfiles"],
    ["src/../.git/config", "reads dotfiles"],
    ["tracked.log", "reads ignored files"],
    ["innocent.txt", "reads dotfiles"],
    [".alias", "reads dotfiles"],
    ["linked/note.txt", "reads outside the project"],
    ["../no-such-file", "reads outside the project"],
  ])("%s takes a card each time, since it %s", async (path, why) => {
    const { cards, text, isError } = await agent.call("readFile", { path });
    expect(cards.map(({ note }) => note)).toEqual([expect.stringContaining(why)]);
    expect(effectsOf(cards[0])).toEqual(["allow", "deny"]);
    expect([isError, text]).toEqual([true, expect.stringContaining("did not allow")]);
  });

  test("a folder whose name only begins like the project's is outside, and a card names where a link leads", async () => {
    const { cards, text } = await agent.call("readFile", { path: "linked/note.txt" }, "allow");
    expect(cards[0]?.question).toBe(`Read ${outside}/note.txt?`);
    expect(text).toContain(SECRET);
  });

  test("Beckon's home, the shipped definitions and /proc are refused without a card", async () => {
    const shipped = join(ROOT, "server/features/guarded/shipped/loops/driver.json");
    for (const path of [
      "~/.beckon/config.json",
      "data/config.json",
      "~/.BECKON/new",
      shipped,
      "/proc/self/status",
    ]) {
      for (const [tool, more] of [
        ["readFile", {}],
        ["writeFile", { content: "x" }],
      ] as const) {
        const outcome = await agent.call(tool, { path, ...more }, "allow");
        expect(outcome).toEqual({
          text: expect.stringContaining("no tool can reach"),
          isError: true,
          cards: [],
        });
      }
    }
    expect((await agent.log())[0]).toMatchObject({ tool: "writeFile", decision: "refused" });
  });

  test("a project that holds Beckon's home does not show it", async () => {
    const wide = await guarded.begin({}, { cwd: guarded.relay.userHome });
    const found = await wide.call("searchFiles", { pattern: "HARNESS_MODEL", includeHidden: true }, "allow");
    expect(found.text).toBe("No matches.");
    expect((await wide.call("listFiles", { depth: 1 })).text).not.toContain(".beckon");
  });

  test("a pipe is not opened", async () => {
    Bun.spawnSync(["mkfifo", agent.path("pipe")]);
    expect((await agent.call("readFile", { path: "pipe" })).text).toContain("not a regular file");
  });

  test("a long file says how to get the rest", async () => {
    agent.write({ "long.txt": Array.from({ length: 3000 }, (_, index) => `line ${index + 1}\n`).join("") });
    const { text } = await agent.call("readFile", { path: "long.txt" });
    const offset = Number(/call again with offset (\d+)/.exec(text)?.[1]);
    expect(text).toContain(`line ${offset - 1}\n[`);
    expect((await agent.call("readFile", { path: "long.txt", offset })).text).toStartWith(`line ${offset}\n`);
  });

  test("search leaves out what a read would ask for, unless the owner allows it", async () => {
    const plain = await agent.call("searchFiles", { pattern: "hunter\\d|const a" });
    expect(plain.cards).toEqual([]);
    expect(plain.text).toMatch(
      /^src\/a.ts:1:export const a = 1;\n\[\d+ dotfiles or ignored paths were not searched.\]$/,
    );
    const hidden = await agent.call(
      "searchFiles",
      { pattern: "HUNTER", ignoreCase: true, includeHidden: true },
      "allow",
    );
    expect(hidden.text.split("\n").map((line) => line.split(":")[0])).toEqual([
      ".env",
      "src/.hidden/b.ts",
      "tracked.log",
    ]);
    const beyond = await agent.call("searchFiles", { pattern: SECRET, path: outside }, "allow");
    expect(beyond.text).toContain("note.txt");
    expect(beyond.text).not.toContain("private");
  });

  test("a listing names a dotfile but does not enter it", async () => {
    const { text } = await agent.call("listFiles", { path: "src", depth: 5 });
    expect(text).toBe("src/.hidden/  [reading it asks the owner]\nsrc/a.ts");
  });

  test("a failed edit does not tell what is in a dotfile", async () => {
    const { cards, text } = await agent.call("editFile", { path: ".env", oldText: "KEY=x", newText: "" });
    expect(cards).toHaveLength(1);
    expect(text).not.toContain("not in the file");
  });

  test("config.json overrides the defaults for one loop", async () => {
    const navigator = await guarded.begin(PROJECT, { loop: "navigator" });
    expect(await navigator.call("readFile", { path: ".env" })).toMatchObject({
      text: PROJECT[".env"],
      cards: [],
    });
    const refused = await navigator.call("readFile", { path: "tracked.log" });
    expect(refused).toMatchObject({ text: expect.stringContaining("this loop forbids"), cards: [] });
  });

  test("when git cannot say what is ignored, every read asks", async () => {
    const broken = await guarded.begin(PROJECT);
    broken.write({ ".git/config": "[not closed\n" });
    expect((await broken.call("readFile", { path: "src/a.ts" })).cards).toHaveLength(1);
  });
});

describe("writing", () => {
  test("a card shows the exact diff, and a denial carries the owner's reason", async () => {
    const call = agent.send("editFile", { path: "src/a.ts", oldText: "1", newText: "2\u202e" });
    const card = await agent.card();
    expect(card.detail).toBe(
      "--- src/a.ts\n+++ src/a.ts\n@@ -1,1 +1,1 @@\n-export const a = 1;\n+export const a = 2\\u{202e};\n",
    );
    expect(effectsOf(card)).toEqual(["allow", "allow_conversation", "deny"]);
    await guarded.relay.answer(card, choose(card, "deny", "Keep it at one"));
    expect((await call).text).toContain("Keep it at one");
    expect(agent.read("src/a.ts")).toBe(PROJECT["src/a.ts"]);
  });

  test("an approval covers only what its card showed", async () => {
    agent.write({ "moving.txt": "one\n", "nest/file.txt": "same\n" });
    writeFiles(outside, { "file.txt": "same\n" });
    const swapFolder = (): void => {
      renameSync(agent.path("nest"), agent.path("nest-was"));
      symlinkSync(outside, agent.path("nest"));
    };
    for (const [path, meanwhile] of [
      ["moving.txt", () => agent.write({ "moving.txt": "two\n" })],
      ["nest/file.txt", swapFolder],
    ] as const) {
      const call = agent.send("writeFile", { path, content: "mine\n" });
      const card = await agent.card();
      meanwhile();
      await guarded.relay.answer(card, choose(card, "allow"));
      expect((await call).text).toContain("has changed since the card was shown");
      expect(agent.read(path)).not.toBe("mine\n");
    }
  });

  test("build outputs pass, unless git tracks them", async () => {
    expect((await agent.call("writeFile", { path: "dist/app.js", content: "" })).cards).toEqual([]);
    expect(agent.read("dist/app.js")).toBe("");
    expect((await agent.call("writeFile", { path: "build/kept.js", content: "" })).cards).toHaveLength(1);
  });

  test("a dangling link and an invisible character are refused", async () => {
    expect((await agent.call("writeFile", { path: "dangling", content: "x" })).text).toContain(
      "leads nowhere",
    );
    expect((await agent.call("writeFile", { path: "\u200b.env", content: "x" })).text).toContain("invisible");
    expect((await agent.call("deleteFile", { path: "innocent.txt" }, "allow")).text).toContain("is a link");
  });

  describe("with leave for the rest of the conversation", () => {
    beforeAll(() => agent.call("writeFile", { path: "first.txt", content: "1" }, "allow_conversation"));

    test("project files are written, edited, moved and deleted with no card", async () => {
      const outcomes = [
        await agent.call("writeFile", { path: "new/deep.txt", content: "\ufeffa\r\nb\r\na\r\n" }),
        await agent.call("editFile", { path: "new/deep.txt", oldText: "a\nb", newText: "$&\nc" }),
        await agent.call("moveFile", { from: "new/deep.txt", to: "moved/deep.txt" }),
        await agent.call("deleteFile", { path: "first.txt" }),
      ];
      for (const outcome of outcomes) expect(outcome).toMatchObject({ isError: false, cards: [] });
      expect(["new/deep.txt", "moved/deep.txt", "first.txt"].map(agent.read)).toEqual([
        undefined,
        "\ufeff$&\r\nc\r\na\r\n",
        undefined,
      ]);
      expect((await agent.log())[0]).toMatchObject({
        summary: "Delete first.txt",
        decision: "granted",
        outcome: "done",
      });
    });

    test.each([
      [".env", "dotfiles"],
      ["dist/.npmrc", "dotfiles"],
      ["\uff0eenv", "dotfiles"],
      [".GIT/config", "git state"],
      ["cache/absent/file", "ignored"],
      ["package.json", "manifests"],
      ["docs/AGENTS.md", "manifests"],
      ["MAKEFILE", "manifests"],
      ["bunfig.toml", "manifests"],
      ["web/OpenCode.jsonc", "manifests"],
      ["src/server.js", "manifests"],
      ["linked/new.txt", "outside"],
    ])("%s still takes a card each time (%s)", async (path, why) => {
      const { cards } = await agent.call("writeFile", { path, content: "x" });
      expect(cards[0]?.note).toContain(why);
      expect(effectsOf(cards[0])).toEqual(["allow", "deny"]);
    });

    const latin1 = (text: string) => Buffer.from(text, "latin1");
    test("a stray byte shows as one replacement character, and an edit beside it keeps it", async () => {
      const path = "greeting.txt";
      writeFileSync(agent.path(path), STRAY_BYTE.bytes);
      expect((await agent.call("readFile", { path })).text).toBe(`${STRAY_BYTE.line}\n`);
      expect((await agent.call("searchFiles", { pattern: "世界", path })).text).toBe(
        `${path}:1:${STRAY_BYTE.line}`,
      );
      await agent.call("editFile", { path, oldText: "世界", newText: "世界の皆さん" });
      expect(readFileSync(agent.path(path))).toEqual(
        Buffer.concat([STRAY_BYTE.bytes.subarray(0, -1), Buffer.from("の皆さん\n")]),
      );
    });

    test.each([
      ["Latin-1", latin1],
      ["mixed", (text: string) => Buffer.concat([latin1(text), Buffer.from("naïve € \uFFFD\n")])],
    ])("a %s file is searched and edited, and its bytes are never written over", async (_name, encode) => {
      const path = "old/menu.txt";
      mkdirSync(agent.path("old"), { recursive: true });
      writeFileSync(agent.path(path), encode("café = 1\r\nthé = 2\r\n"));
      expect((await agent.call("searchFiles", { pattern: "= 2", path: "old" })).text).toBe(
        `${path}:2:th\uFFFD = 2`,
      );
      await agent.call("editFile", { path, oldText: "= 2", newText: "= 3" });
      const edited = encode("café = 1\r\nthé = 3\r\n");
      expect(readFileSync(agent.path(path))).toEqual(edited);
      for (const [tool, input] of [
        ["editFile", { oldText: "th\uFFFD = 3", newText: "th\uFFFD = 4" }],
        ["writeFile", { content: (await agent.call("readFile", { path })).text }],
      ] as const) {
        const { isError, text } = await agent.call(tool, { path, ...input });
        expect([isError, text]).toEqual([true, expect.stringMatching(/not UTF-8.*save the file as UTF-8/)]);
        expect(readFileSync(agent.path(path))).toEqual(edited);
      }
    });

    test("a UTF-16 file is left alone, and each tool names the likely cause", async () => {
      const [path, content] = ["wide.txt", Buffer.from("\ufeffone\r\n", "utf16le")];
      writeFileSync(agent.path(path), content);
      for (const [tool, input] of [
        ["readFile", {}],
        ["searchFiles", { pattern: "o" }],
        ["editFile", { oldText: "o", newText: "two" }],
      ] as const) {
        expect((await agent.call(tool, { path, ...input })).text).toContain("UTF-16");
      }
      expect(readFileSync(agent.path(path))).toEqual(content);
    });

    test("a search says what it could not read", async () => {
      writeFileSync(agent.path("huge.txt"), "café\n".repeat(3_000_000));
      expect((await agent.call("searchFiles", { pattern: "café", path: "huge.txt" })).text).toContain(
        "1 unreadable or very large",
      );
    });

    test("a dotfile cannot be moved into the open", async () => {
      expect((await agent.call("moveFile", { from: ".env", to: "open.txt" })).cards).toHaveLength(1);
      expect(agent.read("open.txt")).toBeUndefined();
    });

    test("a write keeps the mode, and leaves another name of the file alone", async () => {
      chmodSync(join(outside, "note.txt"), 0o750);
      linkSync(join(outside, "note.txt"), agent.path("twin.txt"));
      await agent.call("writeFile", { path: "twin.txt", content: "changed" });
      expect([agent.read("twin.txt"), statSync(agent.path("twin.txt")).mode & 0o777]).toEqual([
        "changed",
        0o750,
      ]);
      expect(readFileSync(join(outside, "note.txt"), "utf8")).toBe(`${SECRET}\n`);
    });

    test("a failure of the file system is explained", async () => {
      mkdirSync(agent.path("folder"));
      expect((await agent.call("writeFile", { path: "folder", content: "" })).text).toContain(
        "not a regular file",
      );
      expect((await agent.call("writeFile", { path: "src/a.ts/b", content: "" })).text).toContain(
        "It failed: E",
      );
    });

    test("what was ignored at the start stays ignored", async () => {
      await agent.call("writeFile", { path: ".gitignore", content: "" }, "allow");
      expect(agent.read(".gitignore")).toBe("");
      expect((await agent.call("readFile", { path: "tracked.log" })).cards).toHaveLength(1);
    });
  });

  test("plan mode refuses changes without a card", async () => {
    const planner = await guarded.begin(PROJECT, { mode: "plan" });
    const outcome = await planner.call("writeFile", { path: "x", content: "" });
    expect(outcome).toMatchObject({ text: expect.stringContaining("plan mode forbids"), cards: [] });
  });
});

test("a card that expires denies", async () => {
  await using hasty = await startGuarded({ config: { cardTimeoutSeconds: 0.2 } });
  const writer = await hasty.begin();
  expect((await writer.send("writeFile", { path: "late.txt", content: "" })).text).toContain(
    "before timeout",
  );
  expect(writer.read("late.txt")).toBeUndefined();
});
