// The agents' own terminal programs, run as a person at the desk would.

import { profileOf } from "../../server/agents/providers/catalog.ts";
import { planLaunch } from "../../server/agents/providers/launch.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { withAgents } from "../rigs/agents.ts";
import { BECKON, type TestRelay } from "../rigs/relay.ts";

/** Starts a conversation in the plain Claude CLI, of which Beckon knows nothing. */
export async function talkToClaude(relay: TestRelay, modelUrl: string, prompt: string): Promise<void> {
  const { claude } = withAgents(modelUrl, "claude").config.providers;
  const launch = planLaunch(openHome(relay.home), profileOf("claude"), claude);
  if ("remedy" in launch) throw new Error(launch.remedy);
  const child = Bun.spawn([...launch.command, "--cli", "-p", prompt], {
    cwd: relay.folder,
    env: { ...relay.env, ...claude?.env },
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

const ASK_CURSOR = "\x1b[6n";

/** The same on a pseudo-terminal, for a program that needs one. */
export function resumeOnTerminal(relay: TestRelay, ...args: string[]) {
  let drawn = "";
  const child = Bun.spawn([...BECKON, "resume", ...args], {
    cwd: relay.folder,
    env: { ...relay.env, TERM: "xterm-256color" },
    terminal: {
      data(terminal, bytes) {
        const text = Buffer.from(bytes).toString();
        drawn += text;
        if (text.includes(ASK_CURSOR)) terminal.write("\x1b[1;1R");
      },
    },
  });
  async function hangUp(): Promise<void> {
    child.terminal?.close();
    child.kill("SIGHUP");
    await child.exited;
  }
  return { screen: () => Bun.stripANSI(drawn), hangUp, [Symbol.asyncDispose]: hangUp };
}
