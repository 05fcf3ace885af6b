import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../server/agents/providers/profiles/claude.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { startRegistry } from "./registry.ts";

const { version } = claude.package;

const statusOf = async (relay) =>
  (await relay.api("GET /api/providers")).providers.find(({ id }) => id === "claude");

async function install(relay) {
  const begun = await relay.api("POST /api/providers/:id/install", { params: { id: "claude" } });
  expect(begun).toMatchObject({ state: "installing", progress: expect.any(String) });
  return until(async () => {
    const status = await statusOf(relay);
    return status.state !== "installing" && status;
  });
}

test("a failed install says why and leaves nothing behind, and the next one works", async () => {
  await using registry = await startRegistry();
  await using relay = await startRelay({ env: registry.env });
  expect(await statusOf(relay)).toMatchObject({ state: "not_installed", installable: version });

  registry.state.hasTarball = false;
  expect(await install(relay)).toMatchObject({
    state: "not_installed",
    remedy: expect.stringMatching(/could not be installed.*404/s),
  });
  expect(readdirSync(join(relay.home, "agents"))).toEqual([]);

  registry.state.hasTarball = true;
  expect((await install(relay)).state).toBe("ready");
  expect(existsSync(join(relay.userHome, "script-ran"))).toBe(false);
});

test("two installs at once from the command line both succeed, and a running relay finds the agent", async () => {
  await using registry = await startRegistry();
  await using relay = await startRelay({ env: registry.env });
  const runs = await Promise.all([1, 2].map(() => relay.run("agents", "install", "claude")));
  expect(runs).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(readdirSync(join(relay.home, "agents"))).toHaveLength(1);
  expect((await statusOf(relay)).state).toBe("ready");

  const unknown = await relay.run("agents", "install", "clod");
  expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining("Choose one of: claude") });
});

test("the person's own agent is found from a bare PATH, and a configured one that is missing is named", async () => {
  await using relay = await startRelay({
    env: { PATH: "/bin" },
    config: { providers: { mine: { command: ["my-agent"] } } },
  });
  const mine = async () => (await relay.api("GET /api/providers")).providers.find(({ id }) => id === "mine");
  expect(await mine()).toMatchObject({
    state: "broken",
    remedy: expect.stringContaining('"providers.mine.command"'),
  });

  await Bun.$`mkdir -p .local/bin && ln -s /bin/sh .local/bin/my-agent`.cwd(relay.userHome);
  expect((await mine()).state).toBe("ready");
});
