// The agents' own terminal programs, run as a person at the desk would, but with one prompt and no screen.
import { openHome } from "../../server/config/home.ts";
import { profileOf } from "../../server/providers/catalog.ts";
import { planLaunch } from "../../server/providers/launch.ts";
import { withAgents } from "../rigs/agents.ts";
import type { TestRelay } from "../rigs/relay.ts";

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
