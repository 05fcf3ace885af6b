import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import { STRAY_BYTE } from "../workspace/rig.ts";
import { type Agent, effectsOf, type Guarded, SECRET, startGuarded, writeFiles } from "./rig.ts";

const PROJECT = {
  "a.txt": "one\n",
  "pkg/b.txt": "inner\n",
  ".env": `KEY=${SECRET}\n`,
  ".gitignore": "*.log\n",
  "tracked.log": `${SECRET}\n`,
};

describe.each([true, false])("git, with the sandbox %p", (sandbox) => {
  let guarded: Guarded;
  let agent: Agent;

  beforeAll(async () => {
    guarded = await startGuarded({ config: { sandbox } });
    agent = await guarded.begin(PROJECT);
    agent.write({ "a.txt": "two\n", ".env": `KEY=new-${SECRET}\n` });
  });
  afterAll(() => guarded.close());

  test("history passes, without its dotfiles and ignored files", async () => {
    for (const [tool, input, shown] of [
      ["gitStatus", {}, " M a.txt"],
      ["gitDiff", {}, "+two\n[Left out: .env."],
      ["gitDiff", { from: "HEAD", paths: ["."] }, "+two"],
      ["gitShow", {}, "[Left out: .env, .gitignore, tracked.log."],
      ["gitShow", { file: "a.txt" }, "one"],
      ["gitLog", {}, "Owner (HEAD -> main) Begin"],
      ["gitBlame", { path: "a.txt", ref: "main", fromLine: 1 }, "1) one"],
      ["gitBranches", {}, "* main"],
    ] as const) {
      const { text, cards } = await agent.call(tool, input);
      expect(text).toContain(shown);
      expect(text).not.toContain(SECRET);
      expect(cards).toEqual([]);
    }
  });

  test("naming one takes a card, and covers no other", async () => {
    for (const [tool, input] of [
      ["gitShow", { file: ".env" }],
      ["gitBlame", { path: "tracked.log" }],
      ["gitDiff", { paths: [".env"] }],
    ] as const) {
      const { cards, text } = await agent.call(tool, input, "allow");
      expect(cards[0]?.note).toContain(sandbox ? "Enforced" : "declared");
      expect(text).toContain(SECRET);
    }
    expect((await agent.call("gitShow", { paths: [".gitignore", "."] }, "allow")).text).not.toContain(SECRET);
  });

  test("a stray byte in a diff shows as one replacement character", async () => {
    writeFileSync(agent.path("pkg/b.txt"), STRAY_BYTE.bytes);
    expect((await agent.call("gitDiff", { paths: ["pkg"] })).text).toContain(`+${STRAY_BYTE.line}\n`);
    agent.write({ "pkg/b.txt": PROJECT["pkg/b.txt"] });
  });

  test("a ref is a commit, and never an option, a file or a pattern", async () => {
    const blob = agent.git("rev-parse", "HEAD:.env");
    for (const [tool, input] of [
      ["gitShow", { ref: "HEAD:.env" }],
      ["gitShow", { ref: blob }],
      ["gitDiff", { from: blob, to: agent.git("rev-parse", "HEAD:a.txt") }],
      ["gitDiff", { from: "--output=made" }],
      ["gitBranch", { name: "--orphan" }],
    ] as const) {
      const outcome = await agent.call(tool, input, "allow");
      expect(outcome).toMatchObject({ isError: true, cards: [] });
      expect(outcome.text).not.toContain(SECRET);
    }
    expect((await agent.call("gitDiff", { paths: ["*env", "--output=made", ":/"] })).text).toBe(
      "Nothing to show.",
    );
    expect(agent.read("made")).toBeUndefined();
  });

  test("branch, add and commit each take a card, and run none of the repository's programs", async () => {
    const mark = agent.path(".git/ran");
    const program = agent.path(".git/hooks/pre-commit");
    const script = `#!/bin/sh\ntouch ${mark}\n`;
    agent.write({ ".git/hooks/pre-commit": script, ".git/hooks/post-checkout": script });
    agent.write({ ".git/info/attributes": "a.txt diff=own\n*.env filter=own\n" });
    const keys = [
      "core.fsmonitor",
      "core.pager",
      "diff.external",
      "diff.own.textconv",
      "filter.own.clean",
      "gpg.program",
    ];
    agent.git("config", "--unset", "user.name");
    writeFiles(guarded.relay.userHome, {
      ".gitconfig": "[user]\nname = Global Owner\n[commit]\ngpgSign = true\n",
    });
    for (const key of keys) agent.git("config", key, program);

    for (const tool of ["gitStatus", "gitDiff", "gitShow"])
      expect((await agent.call(tool)).isError).toBe(false);
    expect((await agent.call("gitAdd", { paths: ["."] })).text).toContain(".env needs a git filter");
    const outcomes = [
      await agent.call("gitBranch", { name: "fix/two" }, "allow"),
      await agent.call("gitAdd", { paths: ["a.txt", "pkg"] }, "allow"),
      await agent.call("gitCommit", { message: "--amend is only text" }, "allow"),
    ];
    expect(outcomes.map(({ cards }) => cards.map(({ detail }) => detail))).toEqual([
      ["git switch --no-track --create=fix/two"],
      ["git add -- a.txt"],
      [expect.stringMatching(/^\$ git commit '--message=--amend is only text'\n[\s\S]*-one\n\+two\n$/)],
    ]);
    for (const { cards } of outcomes) expect(effectsOf(cards[0])).toEqual(["allow", "deny"]);
    expect(existsSync(mark)).toBe(false);
    for (const key of keys) agent.git("config", "--unset", key);
    expect(agent.git("log", "--format=%an: %s", "fix/two")).toBe(
      "Global Owner: --amend is only text\nOwner: Begin",
    );
  });

  test("a commit is not made if more was staged after its card was shown", async () => {
    agent.write({ "a.txt": "three\n" });
    agent.git("add", "a.txt");
    const call = agent.send("gitCommit", { message: "Three" });
    const card = await agent.card();
    agent.git("add", ".env");
    await guarded.relay.answer(card, choose(card, "allow"));
    expect((await call).text).toContain("has changed since");
    expect(agent.git("log", "-1", "--format=%s")).not.toBe("Three");
  });

  test("a project may be one folder of a linked worktree, and its history is that folder's", async () => {
    const tree = join(guarded.relay.userHome, "tree");
    agent.git("worktree", "add", "--quiet", tree, "main");
    const inner = await guarded.begin({}, { cwd: join(tree, "pkg") });
    const { text } = await inner.call("gitShow");
    expect(text).toContain("+inner");
    expect(text).not.toContain("+one");
    inner.write({ "c.txt": "new\n" });
    await inner.call("gitAdd", { paths: ["."] }, "allow");
    await inner.call("gitCommit", { message: "Add c" }, "allow");
    expect(agent.git("show", "--format=%s", "--name-only", "main")).toBe("Add c\n\npkg/c.txt");
  });

  test("project files laid out as a bare repository are not taken for one", async () => {
    const config = "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n";
    agent.write({
      "posing/HEAD": "ref: refs/heads/main\n",
      "posing/config": config,
      "posing/objects/x": "",
      "posing/refs/x": "",
    });
    const posing = await guarded.begin({}, { cwd: agent.path("posing") });
    expect((await posing.call("gitStatus")).text).toContain("safe.bareRepository");
  });
});

test("a project's deny rules hold for declared tools, and its allow rules do not", async () => {
  await using guarded = await startGuarded();
  const agent = await guarded.begin(PROJECT);
  agent.write({ "a.txt": "two\n" });
  await guarded.relay.addRule("git log *", "deny", agent.folder);
  await guarded.relay.addRule("git add *", "allow", agent.folder);
  expect(await agent.call("gitLog")).toMatchObject({
    isError: true,
    text: expect.stringContaining("denies: git log *"),
    cards: [],
  });

  const adding = agent.send("gitAdd", { paths: ["a.txt"] });
  expect(effectsOf(await agent.card())).not.toContain("allow_project");
  await guarded.relay.addRule("git add *", "deny", agent.folder);
  expect((await adding).text).toContain("denies: git add *");
  expect(agent.git("diff", "--cached")).toBe("");
});
