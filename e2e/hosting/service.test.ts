import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createPuppet } from "../rigs/puppet.ts";
import { BECKON } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { consultDoctor, createMachine, writeProgram } from "./machine.ts";

const AS_MACOS = BECKON.toSpliced(-1, 0, "--preload", join(import.meta.dirname, "stand-ins", "as-macos.ts"));
const onLinux = test.if(process.platform === "linux");

async function walkThroughLife(command, file) {
  await using puppet = await createPuppet();
  await using machine = await createMachine({
    command,
    config: { providers: { mine: { command: ["my-agent"] } } },
    env: { ANTHROPIC_API_KEY: "of-this-shell" },
  });
  writeProgram(join(machine.bin, "my-agent"), puppet.providers.puppet.command);
  const inTerminal = await machine.start();
  expect(await machine.run("service", "install")).toMatchObject({ code: 0, stderr: "" });
  expect((await inTerminal.done).code).toBe(0);
  const path = join(machine.userHome, file);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readFileSync(path, "utf8")).not.toContain("of-this-shell");

  const relay = await machine.client();
  const { id } = await relay.createConversation("mine", { title: "Long job" });
  await relay.send(id, "Begin");
  const turn = await puppet.nextTurn();
  const before = await machine.status();
  expect(await machine.run("service", "restart")).toMatchObject({ code: 0 });
  const after = await machine.status();
  expect(after).toMatchObject({ service: "running", working: [{ title: "Long job" }] });
  expect(after.pid).not.toBe(before.pid);
  turn.say("Still here");
  turn.end();
  await relay.untilState(id, "idle");
  expect((await relay.items(id)).map(({ text }) => text)).toEqual(["Begin", "Still here"]);
  expect(readFileSync(join(machine.userHome, "stand-ins", "journal"), "utf8")).toBe("");

  expect((await machine.run("service", "uninstall")).code).toBe(0);
  expect(existsSync(path)).toBe(false);
  expect(await machine.run("status")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("beckon start"),
  });
}

onLinux("a systemd unit takes over from a terminal, carries PATH, and restarts under a working agent", () =>
  walkThroughLife(BECKON, ".config/systemd/user/beckon.service"),
);

test("so does a launchd agent", () => walkThroughLife(AS_MACOS, "Library/LaunchAgents/local.beckon.plist"));

onLinux(
  "with a bare PATH the agent is found, and one that is signed out is named with its cure",
  async () => {
    await using puppet = await createPuppet();
    await using machine = await createMachine({ config: { providers: { mine: { command: ["my-agent"] } } } });
    writeProgram(join(machine.userHome, ".local", "bin", "my-agent"), puppet.providers.puppet.command);
    await machine.run("service", "install");
    const unit = join(machine.userHome, ".config/systemd/user/beckon.service");
    writeFileSync(unit, readFileSync(unit, "utf8").replace(/^Environment="PATH=.*\n/m, ""));
    await machine.run("service", "restart");

    const relay = await machine.client();
    const { id } = await relay.createConversation("mine");
    await relay.send(id, "Begin");
    (await puppet.nextTurn()).fail(-32000, "Authentication required");
    await relay.untilState(id, "failed");
    expect((await relay.items(id)).at(-1).text).toMatch(/not signed in.*sign in/is);
  },
);

onLinux("installing says what stands in its way", async () => {
  await using machine = await createMachine();
  machine.state.write("no-systemd", true);
  expect((await machine.run("service", "install")).stderr).toContain("systemd=true");
  machine.state.write("no-systemd", false);

  const port = Number(machine.env.BECKON_PORT);
  const squatter = Bun.serve({ hostname: "127.0.0.1", port, fetch: () => new Response() });
  const blocked = await machine.run("service", "install");
  await squatter.stop(true);
  expect(blocked).toMatchObject({ code: 1, stderr: expect.stringContaining(`Port ${port} on 127.0.0.1`) });
  expect((await consultDoctor(machine)).found.Service).toContain("fault: It is installed but not running");

  machine.state.write("linger", false);
  machine.state.write("linger-denied", true);
  expect((await machine.run("service", "install")).stdout).toContain("sudo loginctl enable-linger");

  writeFileSync(join(machine.home, "config.json"), '{"port": "high"}');
  const { pid } = await until(machine.status);
  expect((await machine.run("service", "restart")).stderr).toContain('line 1: "port"');
  expect((await machine.status()).pid).toBe(pid);
});
