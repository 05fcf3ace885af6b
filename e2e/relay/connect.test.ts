import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { createScratch } from "../rigs/relay.ts";

const JSON_BEFORE = '\uFEFF{\r\n  // mine\r\n  "theme": "dark",\r\n}\r\n';
const TOML_BEFORE =
  '# mine\ntheme = "dark"\n\n[mcp_servers.beckon]\ncommand = "old"\n\n[mcp_servers.beckon.env]\nMINE = "1"\n\n[mcp_servers.other]\ncommand = "other"\n';
const LONG_ENOUGH_MS = 4 * 8 * 3600_000;

test.each([
  ["claude", ".claude.json", (config) => config.mcpServers.beckon.timeout],
  ["codex", ".codex/config.toml", (config) => config.mcp_servers.beckon.tool_timeout_sec * 1000],
  ["copilot", ".copilot/mcp-config.json", (config) => config.mcpServers.beckon.timeout],
  ["cursor", ".cursor/mcp.json", undefined],
  ["gemini", ".gemini/settings.json", (config) => config.mcpServers.beckon.timeout],
  ["opencode", ".config/opencode/opencode.json", (config) => config.experimental.mcp_timeout],
])(
  "connect %s prints its settings, and with --write adds them to what is there",
  async (name, file, timeoutOf) => {
    await using scratch = createScratch();
    const path = join(scratch.userHome, file);
    const [before, read] = file.endsWith(".toml") ? [TOML_BEFORE, Bun.TOML.parse] : [JSON_BEFORE, parse];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, before, { mode: 0o640 });

    const printed = await scratch.run("connect", name);
    expect(printed.stderr).toContain(path);
    expect(printed.stdout).toContain(scratch.home);
    if (timeoutOf) expect(timeoutOf(read(printed.stdout))).toBeGreaterThan(LONG_ENOUGH_MS);
    expect(readFileSync(path, "utf8")).toBe(before);

    await scratch.run("connect", name, "--write");
    const written = readFileSync(path, "utf8");
    expect(read(written)).toMatchObject({ theme: "dark", ...read(printed.stdout) });
    expect(written).toContain("mine");
    if (before === TOML_BEFORE) expect(written).toContain('[mcp_servers.beckon.env]\nMINE = "1"\n');
    if (before === JSON_BEFORE) expect(written).toStartWith(before.slice(0, -"}\r\n".length));
    expect(statSync(path).mode & 0o777).toBe(0o640);
    const commented = written + (file.endsWith(".toml") ? "\n# later\n\n\n" : "// later");
    writeFileSync(path, commented);
    await scratch.run("connect", name, "--write");
    expect(readFileSync(path, "utf8")).toBe(commented);
  },
);

test("what the owner has set in Beckon's entry, or for all servers, stays", async () => {
  await using scratch = createScratch();
  const path = join(scratch.userHome, ".config/opencode/opencode.json");
  const beckon = { cwd: "/mine", enabled: false, environment: { MINE: "1" } };
  const theirs = { experimental: { mcp_timeout: 5 }, mcp: { beckon } };
  await Bun.write(path, JSON.stringify(theirs));
  await scratch.run("connect", "opencode", "--write");
  const written = await Bun.file(path).json();
  expect(written).toMatchObject(theirs);
  expect(written.mcp.beckon.timeout).toBeGreaterThan(LONG_ENOUGH_MS);

  const toml = join(scratch.userHome, ".codex/config.toml");
  const lines = 'env = { MINE = "1" }\nenv_vars = ["MINE"]\ndefault_tools_approval_mode = "prompt"\n';
  await Bun.write(toml, `[mcp_servers.beckon]\n${lines}`);
  await scratch.run("connect", "codex", "--write");
  expect(Bun.TOML.parse(readFileSync(toml, "utf8")).mcp_servers.beckon).toMatchObject({
    env: { MINE: "1", BECKON_HOME: scratch.home },
    env_vars: ["MINE", "BECKON_INSIDE"],
    default_tools_approval_mode: "prompt",
  });
});

test("a file that cannot be read is left alone", async () => {
  await using scratch = createScratch();
  const path = join(scratch.userHome, ".claude.json");
  writeFileSync(path, "{ half");
  expect(await scratch.run("connect", "claude", "--write")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(path),
  });
  expect(readFileSync(path, "utf8")).toBe("{ half");
});
