import { existsSync } from "node:fs";
import type { Launch } from "../../../shared/agents/worker.ts";
import type { Login } from "./profile.ts";

const PROBE_TIMEOUT_MS = 10_000;
const PROBE_FRESH_MS = 15_000;

/**
 * Returns a check of whether an agent is signed in. When unsure it says yes, so that a working agent is not
 * hidden.
 */
export function createLoginCheck(): (login: Login, launch: Launch) => Promise<boolean> {
  const probes = new Map<string, Promise<boolean>>();

  return async (login, { provider, command, env }) => {
    if (login.variables?.some((name) => env[name])) return true;
    if (login.files?.(env).some((file) => existsSync(file))) return true;
    if (!login.probe) return !login.files && !login.isInconclusive;
    if (!probes.has(provider)) {
      probes.set(provider, probe([...command, ...login.probe], env));
      setTimeout(() => probes.delete(provider), PROBE_FRESH_MS).unref();
    }
    return probes.get(provider) ?? true;
  };
}

async function probe(command: string[], env: Launch["env"]): Promise<boolean> {
  const child = Bun.spawn(command, {
    cwd: "/",
    env,
    stdio: ["ignore", "ignore", "ignore"],
    timeout: PROBE_TIMEOUT_MS,
  });
  return (await child.exited) !== 1;
}
