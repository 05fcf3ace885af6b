// Which folders may start programs of their own, and which files count as an agent's settings or an attachment.
import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { NewMessage } from "../../shared/conversations/commands.ts";
import { choose } from "../rigs/api-client.ts";
import { startPuppetRelay, untilGone } from "../rigs/puppet-relay.ts";
import { writeFiles } from "../workspace/rig.ts";

const rig = await startPuppetRelay();
const { relay, puppet } = rig;
afterAll(rig.close);

const SERVER = { mcpServers: { docs: { command: "node", args: ["docs.js"], env: { KEY: "hunter2" } } } };
const PROGRAMS = { ".mcp.json": JSON.stringify(SERVER) };

function newFolder(files: Record<string, string> = PROGRAMS): string {
  const folder = mkdtempSync(join(relay.userHome, "project-"));
  writeFiles(folder, files);
  return folder;
}

function git(cwd: string, ...args: string[]): void {
  const identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.net"];
  expect(Bun.spawnSync(["git", ...identity, ...args], { cwd, env: relay.env }).exitCode).toBe(0);
}

async function hello(cwd: string, settings: Partial<NewMessage> = {}): Promise<string> {
  const { id } = await relay.createConversation("puppet", { cwd });
  await relay.send(id, "Hello", settings);
  return id;
}

async function answer(id: string, effect: "allow" | "deny", text?: string) {
  const card = await relay.untilCard(id);
  await relay.answer(card, choose(card, effect, text));
  return card;
}

async function finishTurn(id: string) {
  const turn = await puppet.nextTurn();
  turn.end();
  await relay.untilState(id, "idle");
  return turn;
}

const trusted = async () => (await relay.api("GET /api/trusted-projects")).projects;

test("one card names every agent's programs and no secret, and Stop or a denial starts nothing", async () => {
  const cwd = newFolder({
    ...PROGRAMS,
    ".claude/settings.json": '{"hooks": {"Stop": [{"matcher": "*", "hooks": [{"command": "make check"}]}]}}',
    ".claude/agents/tester.md": "---\nhooks:\n  Stop:\n    - command: make test\n---\nTest it.",
    ".claude/agents/plain.md": "---\ndescription: Not: valid: YAML\n---\n",
    ".codex/config.toml": "[broken",
    ".opencode/plugins/a.ts": "",
  });
  const turnsBefore = puppet.turns.length;
  const id = await hello(cwd);
  expect((await relay.untilCard(id)).detail?.split("\n")).toEqual([
    ".claude/settings.json",
    "  hooks.Stop: make check",
    ".mcp.json",
    "  mcpServers.docs: node docs.js",
    "  mcpServers.docs.env: sets KEY",
    ".claude/agents/tester.md",
    "  hooks:",
    "    Stop:",
    "      - command: make test",
    ".codex/config.toml",
    "  could not be read, and may start anything",
    ".opencode/plugins/a.ts",
    "  the whole file",
  ]);
  await relay.stop(id);
  await relay.untilState(id, "idle");
  await relay.send(id, "Hello again");
  await answer(id, "deny", "Not that server");
  await relay.untilState(id, "failed");
  expect((await rig.texts(id, "notice")).at(-1)).toMatch(/is not trusted.*Not that server/);
  const [denial] = (await relay.api("GET /api/cards/history")).cards;
  expect(denial).toMatchObject({ status: "answered", delivery: "delivered" });
  expect([puppet.turns.length, await trusted()]).toEqual([turnsBefore, []]);
});

test("a denial holds what was queued behind the card, and does not ask again", async () => {
  const id = await hello(newFolder());
  await relay.untilCard(id);
  await relay.send(id, "And then this");
  await answer(id, "deny");
  await relay.untilState(id, "failed");
  expect(await relay.conversation(id)).toMatchObject({ hold: "failed", openCards: 0 });
});

test("allow rules alone take the card, rules that only narrow take none, and neither makes a file settings", async () => {
  const narrowing = { "opencode.json": '{"permission": {"edit": "ask", "bash": {"rm *": "deny"}}}' };
  await finishTurn(await hello(newFolder(narrowing)));
  const id = await hello(
    newFolder({
      ".claude/settings.local.json": '{"permissions": {"allow": ["Bash(cat a.ts)"], "deny": ["Edit"]}}',
      ".claude/agents/free.md": "---\npermissionMode: acceptEdits\n---\n",
      "opencode.json": '{"agent": {"build": {"permission": {"bash": {"rm *": "deny", "cp *": "allow"}}}}}',
    }),
  );
  expect((await answer(id, "allow")).detail?.split("\n")).toEqual([
    ".claude/settings.local.json",
    "  permissions.allow: Bash(cat a.ts)",
    ".claude/agents/free.md",
    "  permissionMode: acceptEdits",
    "opencode.json",
    "  agent.*.permission.bash.cp *: allow",
  ]);
  const turn = await puppet.nextTurn();
  expect(await turn.askPermission({ kind: "edit", title: "Edit", locations: [{ path: "a.ts" }] })).toBe(
    "allow",
  );
  turn.end();
  const [project] = await trusted();
  await relay.api("DELETE /api/trusted-projects/:id", { params: { id: project?.id ?? "" } });
});

test("a link that loops, or an odd letter case, hides nothing and stalls nothing", async () => {
  const cwd = newFolder({ ".claude/Settings.JSON": '{"apiKeyHelper": "./key"}', ".claude/agents/a.md": "" });
  for (const name of ["left", "right"]) symlinkSync(".", join(cwd, ".claude/agents", name));
  const { detail } = await answer(await hello(cwd), "deny");
  expect(detail).toContain("apiKeyHelper: ./key");
  expect(detail).toContain("could not be read");
});

test("autopilot skips the card and trusts nothing, so another mode asks, and a denial ends the agent", async () => {
  const id = await hello(newFolder(), { mode: "autopilot" });
  const { agent } = await finishTurn(id);
  expect(await trusted()).toEqual([]);
  await relay.send(id, "Carefully now", { mode: "agent" });
  await answer(id, "deny");
  await untilGone(agent.pid);
});

test("trust covers a repository's folders and worktrees, and lasts until it is removed", async () => {
  const main = newFolder({ ...PROGRAMS, "app/a.ts": "" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Begin"], ["worktree", "add", `${main}-fix`]])
    git(main, ...args);
  const id = await hello(join(main, "app"));
  await answer(id, "allow", "Leave the docs server be");
  expect((await finishTurn(id)).text).toMatch(/^Hello.*Leave the docs server be/s);
  const [project] = await trusted();
  expect(project?.path).toBe(main);
  await finishTurn(await hello(`${main}-fix`));

  const impostor = newFolder({ ...PROGRAMS, ".git": readFileSync(`${main}-fix/.git`, "utf8") });
  await answer(await hello(impostor), "deny");

  await relay.api("DELETE /api/trusted-projects/:id", { params: { id: project?.id ?? "" } });
  await relay.send(id, "And again");
  expect((await answer(id, "deny")).question).toContain("Trust");
});

test("agent mode asks about what settings pull in, and passes a read of this conversation's attachments only", async () => {
  const cwd = newFolder({
    ...PROGRAMS,
    ".claude/settings.json": JSON.stringify({
      hooks: { Stop: [{ command: '"$CLAUDE_PROJECT_DIR"/bin/check.sh src' }] },
    }),
    ".gemini/settings.json": '{"policyPaths": ["policies"]}',
    "opencode.jsonc": '{"permission": {"bash": "{file:./rule.txt}"}} // Pulled in',
    "codex-settings/config.toml": "",
    "real.json": "{}",
    "web/a.ts": "",
  });
  symlinkSync("codex-settings", join(cwd, ".codex"));
  symlinkSync("../real.json", join(cwd, "web/opencode.json"));
  const id = await hello(cwd);
  await answer(id, "allow");
  const turn = await puppet.nextTurn();
  const attachments = join(relay.home, "uploads", id);
  mkdirSync(attachments, { recursive: true });
  symlinkSync(join(relay.home, "config.json"), join(attachments, "link"));
  const ask = (kind: string, path: string) =>
    turn.askPermission({ kind, title: path, locations: [{ path }] });

  const settings = ["a/b/OPENCODE.JSON", "docs.js", "bin/check.sh", "policies/new.toml", "rule.txt"];
  const asked = [
    ...[...settings, "codex-settings/config.toml", "web/opencode.json", `${attachments}/1/a.txt`].map(
      (path) => ["edit", path],
    ),
    ...["/link", "/../other/1/a.txt", "-other/1/a.txt"].map((path) => ["read", attachments + path]),
  ];
  for (const [kind = "", path = ""] of asked) {
    const verdict = ask(kind, path);
    expect(await Promise.race([verdict, relay.untilCard(id).then(({ question }) => question)])).toContain(
      path,
    );
    await answer(id, "deny");
    await verdict;
  }
  expect([await ask("edit", "src/a.ts"), await ask("read", `${attachments}/1/a.txt`)]).toEqual([
    "allow",
    "allow",
  ]);
});
