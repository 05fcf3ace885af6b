import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { createScratch } from "../rigs/relay.ts";
import { writeFiles } from "../workspace/rig.ts";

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

const THEIR_HOOK = '{ "type": "command", "command": "say done" }';
const SETTINGS = {
  "with a byte order mark, CRLF and comments": `\uFEFF{\r\n\t// mine\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t{ "hooks": [${THEIR_HOOK}] } // last\r\n\t\t],\r\n\t},\r\n}\r\n`,
  "on one line": `{"hooks":{"Stop":[{"hooks":[${THEIR_HOOK}]}]},"model":"opus"}`,
};

test.each(Object.entries(SETTINGS))(
  "hooks join the owner's own, %s, and go without a trace",
  async (_, before) => {
    await using scratch = createScratch();
    const folder = join(scratch.userHome, "my claude's folder");
    const dotfile = join(scratch.userHome, "dotfiles.json");
    const env = { CLAUDE_CONFIG_DIR: folder, BECKON_HOME: join(scratch.userHome, "it's a home") };
    const connect = (flag: string) => scratch.spawn(["connect", "claude", flag], env).done;
    mkdirSync(folder);
    writeFileSync(dotfile, before);
    symlinkSync(dotfile, join(folder, "settings.json"));

    await connect("--write");
    const written = readFileSync(dotfile, "utf8");
    const [theirs, ours] = parse(written).hooks.Stop;
    expect(theirs).toEqual({ hooks: [JSON.parse(THEIR_HOOK)] });
    expect((await connect("--write")).stdout).toContain("connected already");
    expect(readFileSync(dotfile, "utf8")).toBe(written);

    // A shell can run the command, and a failure goes to the log, not to the terminal.
    const hook = Bun.spawnSync(["sh", "-c", ours.hooks[0].command], {
      env: scratch.env,
      stdin: Buffer.from("{"),
    });
    expect([hook.exitCode, `${hook.stdout}${hook.stderr}`]).toEqual([0, ""]);
    expect(readFileSync(join(env.BECKON_HOME, "logs", "hooks.log"), "utf8")).toContain("claude Stop");

    await connect("--remove");
    expect(readFileSync(dotfile, "utf8")).toBe(before);
    expect(readdirSync(folder)).toEqual(["settings.json"]);
    expect((await connect("--remove")).stdout).toContain("nothing of Beckon's");
  },
);

test("--remove leaves each agent's files as they were, and takes away those that it made", async () => {
  await using scratch = createScratch();
  const theirs = {
    ".codex/config.toml": '# mine\r\ntheme = "dark"\r\n\r\n[mcp_servers.other]\r\ncommand = "other"\r\n',
    ".gemini/settings.json": JSON_BEFORE,
    ".config/opencode/opencode.json": '{ "experimental": { "mine": true } }\n',
  };
  writeFiles(scratch.userHome, theirs);
  const names = ["codex", "copilot", "cursor", "gemini", "opencode"];
  const files = () => [
    ...new Bun.Glob(".{co*,cursor,gemini}/**").scanSync({ cwd: scratch.userHome, dot: true }),
  ];
  await Promise.all(names.map((name) => scratch.run("connect", name, "--write")));
  expect(files()).toHaveLength(7);
  await Promise.all(names.map((name) => scratch.run("connect", name, "--remove")));
  const left = files().map((name) => [name, readFileSync(join(scratch.userHome, name), "utf8")]);
  expect(Object.fromEntries(left)).toEqual(theirs);
});

test("doctor finds stale hooks, and --write mends them beside what the owner has added to their group", async () => {
  await using scratch = createScratch();
  const path = join(scratch.userHome, ".claude", "settings.json");
  const finding = async () =>
    JSON.parse((await scratch.run("doctor", "--json")).stdout).findings.find(
      ({ subject }) => subject === "Hooks",
    );
  const old = { type: "command", command: "exec /gone/bun /gone/hooks/beckon-hook.ts claude Stop /home" };
  const hooks = { Stop: [{ hooks: [old, JSON.parse(THEIR_HOOK)] }], Gone: [{ hooks: [old] }] };
  await Bun.write(path, JSON.stringify({ hooks }, null, 2));
  expect(await finding()).toMatchObject({
    level: "fault",
    text: expect.stringContaining("connect claude --write"),
  });
  await scratch.run("connect", "claude", "--write");
  expect(await finding()).toMatchObject({ level: "ok" });
  expect(readFileSync(path, "utf8")).not.toMatch(/gone/i);
  await scratch.run("connect", "claude", "--remove");
  expect(await Bun.file(path).json()).toEqual({ hooks: { Stop: [{ hooks: [JSON.parse(THEIR_HOOK)] }] } });

  // Neither file is written unless both can be.
  writeFileSync(path, '{ "hooks": { "Stop": "mine" } }');
  expect((await scratch.run("connect", "claude", "--write")).stderr).toContain('"hooks.Stop" is not a list');
  expect(readdirSync(scratch.userHome)).not.toContain(".claude.json");
});
