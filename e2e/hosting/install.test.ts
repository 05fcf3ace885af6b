// Installing asks the package registry for Beckon's dependencies, or finds them in Bun's cache.
import { expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bunCommand } from "../../server/platform/processes/bun-command.ts";
import { createApiClient } from "../rigs/api-client.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { createScratch, ROOT } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

const NOT_COMMITTED = [".git", ".cache", "node_modules", "test-results"];
const INSTALL_TIMEOUT_MS = 240_000;

async function run(command, cwd, env = {}) {
  const child = Bun.spawn(command, {
    cwd,
    env: { ...process.env, ...env },
    stdout: "ignore",
    stderr: "pipe",
  });
  const [code, stderr] = await Promise.all([child.exited, child.stderr.text()]);
  if (code !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
}

async function tarball(folder) {
  const path = join(folder, "beckon.tgz");
  await run([process.execPath, "pm", "pack", "--filename", path], ROOT);
  return path;
}

async function gitUrl(folder) {
  const repository = join(folder, "beckon.git");
  for (const name of readdirSync(ROOT).filter((each) => !NOT_COMMITTED.includes(each))) {
    cpSync(join(ROOT, name), join(repository, name), { recursive: true });
  }
  const git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.net"];
  for (const step of [["init"], ["add", "."], ["commit", "--message", "All"]]) {
    await run([...git, ...step], repository, { GIT_CONFIG_GLOBAL: "/dev/null" });
  }
  return `git+file://${repository}`;
}

test.each([["a tarball", tarball], ...(FULL_RUN ? [["a git URL", gitUrl]] : [])])(
  "installed from %s, Beckon carries a question and its answer, whatever folder it starts in",
  async (_, makeSource) => {
    await using puppet = await createPuppet();
    // The puppet runs on Bun too, and must not be the one that obeys the folder's bunfig.toml.
    const providers = { puppet: { command: bunCommand(...puppet.providers.puppet.command.slice(1)) } };
    await using scratch = createScratch({ command: ["beckon"], config: { providers } });
    const bin = join(scratch.root, "bin");
    const places = { BUN_INSTALL_GLOBAL_DIR: join(scratch.root, "global"), BUN_INSTALL_BIN: bin };
    await run([process.execPath, "add", "--global", await makeSource(scratch.root)], scratch.root, places);
    scratch.env.PATH = `${bin}:${scratch.env.PATH}`;

    writeFileSync(join(scratch.folder, ".env"), "BECKON_HOST=from-the-env-file\n");
    writeFileSync(join(scratch.folder, "bunfig.toml"), 'preload = ["./preload.ts"]\n');
    writeFileSync(join(scratch.folder, "preload.ts"), 'await Bun.write(import.meta.dir + "/preloaded", "");');
    const { output } = scratch.spawn(["start"]);
    const url = await until(() => /listening on (\S+)/.exec(output.stdout)?.[1], output);
    const script = /src="(.+?)"/.exec(await (await fetch(url)).text())[1];
    for (const path of [script, "/service-worker.js", "/manifest.webmanifest"]) {
      expect((await fetch(url + path)).status).toBe(200);
    }

    const token = await scratch.run("token", "create", "--role", "owner", "--name", "Test script");
    const relay = createApiClient(url, token.stdout.trim(), scratch.folder);
    const { id } = await relay.createConversation("puppet");
    await relay.send(id, "Begin");
    const tools = await (await puppet.nextTurn()).tools();
    const asking = tools.ask({ question: "Which?", options: ["This", "That"] });
    await relay.answer(await relay.untilCard(id), { choices: ["That"] });
    expect((await asking).structuredContent.answers).toMatchObject([{ answer: "That" }]);
    await tools.close();

    const demo = await relay.createConversation("demo");
    await relay.send(demo.id, "Begin");
    await relay.untilCard(demo.id);
    expect(existsSync(join(scratch.folder, "preloaded"))).toBe(false);
  },
  INSTALL_TIMEOUT_MS,
);
