// Runs one cloudflared, and starts it again whenever it ends.

import { backoff } from "../../../shared/backoff.ts";
import type { TunnelStatus } from "../../../shared/features/hosting.ts";
import { messageOf } from "../../../shared/http/errors.ts";
import { startOf } from "../../../shared/text/clip.ts";
import { log, logged } from "../../platform/config/log.ts";
import { maskSecrets } from "../../platform/config/mask-secrets.ts";
import { writeAtomically } from "../../platform/files/write-atomically.ts";
import { findProgram } from "../../platform/processes/programs.ts";
import { type HelperProcess, runHelper } from "./helper-process.ts";

export interface TunnelPlan {
  carries: TunnelStatus["carries"];
  /** Beckon writes its own file, so that rules in the user's `~/.cloudflared/config.yml` expose nothing more. */
  configPath: string;
  config: object;
  args: string[];
  /** Called when Cloudflare assigns a quick tunnel its address. */
  onAddress?(origin: string): void;
}

export type RunningTunnel = ReturnType<typeof superviseTunnel>;

const retryDelay = backoff(1000, 60_000);
const STABLE_AFTER_MS = 60_000;
/**
 * cloudflared prints the address in a box. Matching the `|` skips errors that mention
 * `api.trycloudflare.com`.
 */
const QUICK_ADDRESS = /\|\s+(https:\/\/[a-z0-9-]+\.trycloudflare\.com)\s/;
const CONNECTED = /Registered tunnel connection|Connection \S+ registered/;
const INFO_LINE = /^\S+ (INF|DBG) /;
/**
 * cloudflared logs a failed request with its URL, which may hold a preview's token or a search, so such lines
 * are dropped.
 */
const ABOUT_A_REQUEST = /\b(dest|originService|ingressRule)=/;

export function superviseTunnel(plan: TunnelPlan, onChange: () => void) {
  const { carries } = plan;
  let status: TunnelStatus = { carries, state: "starting" };
  let running: HelperProcess | undefined;
  let retry: Timer | undefined;
  let failures = 0;
  let stopped = false;

  function report(next: Omit<TunnelStatus, "carries">): void {
    status = { carries, ...next };
    logged("announcing a tunnel's state", onChange)();
  }

  /** Resolves with why it ended. */
  async function runOnce(): Promise<string> {
    const program = findProgram("cloudflared");
    if (!program) return "cloudflared is not installed, or not on the relay's PATH";
    // cloudflared reads YAML, and JSON is valid YAML.
    writeAtomically(plan.configPath, JSON.stringify({ "no-autoupdate": true, ...plan.config }, null, 2));
    let lastError = "";
    const onLine = (line: string): void => {
      if (stopped || line.trim() === "" || ABOUT_A_REQUEST.test(line)) return;
      const address = QUICK_ADDRESS.exec(line)?.[1];
      if (address) plan.onAddress?.(address);
      if (CONNECTED.test(line) && status.state !== "up") {
        log(`The tunnel for the ${carries} is up`);
        report({ state: "up" });
      }
      if (INFO_LINE.test(line)) return;
      lastError = startOf(maskSecrets(line), 300);
      log(`cloudflared: ${lastError}`);
    };
    const command = [program, "tunnel", "--config", plan.configPath, ...plan.args];
    running = runHelper(command, logged("reading a tunnel's output", onLine));
    const code = await running.exited;
    return `cloudflared exited with ${code}${lastError && `: ${lastError}`}`;
  }

  async function runAndRetry(): Promise<void> {
    const began = Date.now();
    const cause = await runOnce().catch(messageOf);
    running = undefined;
    if (stopped) return;
    if (Date.now() - began > STABLE_AFTER_MS) failures = 0;
    const problem = `The tunnel for the ${carries} is down (${cause}). Beckon keeps trying; if it stays down, run \`beckon setup\` again.`;
    log(problem);
    report({ state: "down", problem });
    retry = setTimeout(runAndRetry, retryDelay(failures++));
  }

  void runAndRetry();
  return {
    status: (): TunnelStatus => status,
    async stop(): Promise<void> {
      stopped = true;
      clearTimeout(retry);
      await running?.end();
    },
  };
}
