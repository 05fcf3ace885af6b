// Keeps the host from idle sleep while it is wanted. Closing a laptop's lid still puts it to sleep.

import type { AwakeStatus } from "../../../shared/features/hosting.ts";
import { log } from "../../platform/config/log.ts";
import { findProgram } from "../../platform/processes/programs.ts";
import { type HelperProcess, runHelper } from "./helper-process.ts";

const RETRY_MS = 60_000;

function inhibit(what: string): string[] {
  const why = "--why=An agent is working or waiting for you";
  return ["systemd-inhibit", `--what=${what}`, "--who=Beckon", why, "sleep", "2147483647"];
}

/** Tried in order. Desktops obey only a `sleep` lock, but polkit may refuse that to a user who has logged out. */
const COMMANDS =
  process.platform === "darwin" ? [["caffeinate", "-i"]] : [inhibit("idle:sleep"), inhibit("idle")];

export const keepAwakeProgram = COMMANDS[0]?.[0] ?? "";

export function createKeepAwake() {
  let wanted = false;
  let holder: HelperProcess | undefined;
  let problem: string | undefined;
  let retry: Timer | undefined;

  async function hold(): Promise<void> {
    let lastError = "";
    for (const [name = "", ...args] of COMMANDS) {
      const program = findProgram(name);
      if (!program) return fail(`${name} is not installed`);
      const attempt = runHelper([program, ...args], (line) => {
        lastError = line;
      });
      holder = attempt;
      const code = await attempt.exited;
      if (holder !== attempt) return;
      holder = undefined;
      lastError ||= `${name} exited with ${code}`;
    }
    fail(lastError);
  }

  function fail(cause: string): void {
    const remedy = 'Turn off sleep in the system\'s power settings, and set "keepAwake": false.';
    const next = `The host cannot be kept awake (${cause}). ${remedy}`;
    if (next !== problem) log(next);
    problem = next;
    retry = setTimeout(begin, RETRY_MS);
  }

  function begin(): void {
    hold().catch((error: unknown) => log("Could not keep the host awake", error));
  }

  async function release(): Promise<void> {
    clearTimeout(retry);
    const ending = holder?.end();
    holder = undefined;
    await ending;
  }

  return {
    status: (): AwakeStatus => (holder ? { held: true } : { held: false, problem }),
    want(next: boolean): void {
      if (next === wanted) return;
      wanted = next;
      if (holder) problem = undefined;
      if (wanted) begin();
      else release().catch((error: unknown) => log("Could not let the host sleep", error));
    },
    stop: release,
  };
}
