// The agents' own terminal programs, run as a person at the desk would.

import { join } from "node:path";
import { Terminal as Display } from "@xterm/headless";
import { profileOf } from "../../server/agents/providers/catalog.ts";
import { planLaunch } from "../../server/agents/providers/launch.ts";
import { PLATFORM } from "../../server/agents/providers/profile.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { argumentsOf } from "../../server/platform/processes/process-table.ts";
import {
  endProcessTree,
  membersOf,
  treeOf,
  WORKER_VARIABLE,
} from "../../server/platform/processes/process-tree.ts";
import { DUMMY_KEY, withAgents } from "../rigs/agents.ts";
import { BECKON, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { writeFiles } from "../workspace/rig.ts";

/** Starts a conversation in the plain Claude CLI, of which Beckon knows nothing. */
export async function talkToClaude(relay: TestRelay, modelUrl: string, prompt: string): Promise<void> {
  const launch = launchOf(relay, modelUrl, "claude");
  const child = Bun.spawn([...launch.command, "--cli", "-p", prompt], {
    cwd: relay.folder,
    env: { ...relay.env, ...launch.env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  if ((await child.exited) !== 0) throw new Error(`Claude failed: ${await child.stderr.text()}`);
}

/** `beckon resume`, with these arguments. */
export function resume(relay: TestRelay, ...args: string[]) {
  const running = relay.spawn(["resume", ...args]);
  running.child.stdin.end();
  return running;
}

/** The same on a pseudo-terminal, for a program that needs one. */
export function resumeOnTerminal(relay: TestRelay, ...args: string[]): Terminal {
  return openTerminal(relay, [...BECKON, "resume", ...args]);
}

export type Terminal = ReturnType<typeof openTerminal>;

const FIRST_PRESS_MS = 400;
const PRESS_AGAIN_MS = 6000;
const SIZE = { cols: 160, rows: 50 };

/** Runs a program in the project's folder, on a pseudo-terminal whose screen can be read. */
export function openTerminal(relay: TestRelay, command: string[], env: Record<string, string> = {}) {
  const display = new Display({ ...SIZE, allowProposedApi: true });
  const mark = crypto.randomUUID();
  const child = Bun.spawn(command, {
    cwd: relay.folder,
    env: { ...relay.env, ...env, TERM: "xterm-256color", [WORKER_VARIABLE]: mark },
    terminal: { ...SIZE, data: (_, bytes) => display.write(bytes) },
  });
  const tree = treeOf(child.pid, mark);
  const press = (keys: string): void => void (child.terminal?.closed || child.terminal?.write(keys));
  display.onData(press);

  function screen(): string {
    const { active } = display.buffer;
    const rows = Array.from({ length: SIZE.rows }, (_, row) => active.getLine(active.baseY + row));
    return rows.map((row) => row?.translateToString(true)).join("\n");
  }

  async function shows(words: string | RegExp): Promise<void> {
    await until(() => screen().search(words instanceof RegExp ? words : RegExp.escape(words)) >= 0).catch(
      () => {
        throw new Error(`The terminal does not show ${words}:\n${screen()}`);
      },
    );
  }

  /**
   * A program ignores keys for a moment after a paste or a new prompt, and shows no sign of that. So this presses
   * again if nothing comes of it, but not so soon that a slow program would get the keys twice.
   */
  async function pressUntil(keys: string, hasWorked: () => unknown): Promise<void> {
    let pressAt = Date.now() + FIRST_PRESS_MS;
    await until(async () => {
      if (await hasWorked()) return true;
      if (Date.now() < pressAt) return false;
      pressAt = Date.now() + PRESS_AGAIN_MS;
      press(keys);
      return false;
    }).catch(() => {
      throw new Error(`Nothing came of ${JSON.stringify(keys)}:\n${screen()}`);
    });
  }

  async function hangUp(): Promise<void> {
    child.terminal?.close();
    child.kill("SIGHUP");
    await child.exited;
  }

  return {
    child,
    screen,
    shows,
    press,
    pressUntil,
    hangUp,
    /** Types a line, and presses Enter until `isSent`. */
    async type(line: string, isSent: () => unknown): Promise<void> {
      press(line);
      await shows(line);
      await pressUntil("\r", isSent);
    },
    /** The hooks that are running under it. */
    hooks: (): number[] =>
      (tree ? membersOf(tree) : [])
        .map(({ pid }) => pid)
        .filter((pid) => argumentsOf(pid).some((each) => each.endsWith("beckon-hook.ts"))),
    /** Also ends any server that it has left behind. */
    async [Symbol.asyncDispose](): Promise<void> {
      if (tree) endProcessTree(tree);
      await child.exited;
      child.terminal?.close();
    },
  };
}

/** How Beckon would start this provider's agent, without what marks it as Beckon's. */
export function launchOf(relay: TestRelay, modelUrl: string, provider: string) {
  const config = withAgents(modelUrl, provider).config.providers[provider];
  const launch = planLaunch(openHome(relay.home), profileOf(provider), config);
  if ("remedy" in launch) throw new Error(launch.remedy);
  return { command: launch.command, env: config?.env ?? {}, codex: launch.env.CODEX_PATH ?? "" };
}

/** Claude asks nothing at its start, and its prompts are the owner's to answer. */
export const CLAUDE_ASKS = ["--permission-mode", "default"];

/** Connects Claude, as one who has used it in this folder before. */
export async function connectClaude(relay: TestRelay): Promise<void> {
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] },
    projects: { [relay.folder]: { hasTrustDialogAccepted: true } },
  };
  writeFiles(relay.userHome, {
    ".claude.json": JSON.stringify(state),
    ".claude/settings.json": JSON.stringify({ permissions: { allow: ["mcp__beckon"] } }),
  });
  const { code, stderr } = await relay.run("connect", "claude", "--write");
  if (code !== 0) throw new Error(stderr);
}

/** Plain `claude`, once it takes a prompt. */
export async function openClaude(relay: TestRelay, modelUrl: string, ...args: string[]): Promise<Terminal> {
  const { command, env } = launchOf(relay, modelUrl, "claude");
  const modules = command.at(-1)?.replace(/@agentclientprotocol\/.*/, "") ?? "";
  const program = join(modules, "@anthropic-ai", `claude-agent-sdk-${PLATFORM}`, "claude");
  const terminal = openTerminal(relay, [program, ...CLAUDE_ASKS, ...args], env);
  await terminal.shows("mode on");
  return terminal;
}
