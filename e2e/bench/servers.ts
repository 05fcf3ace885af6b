import { join } from "node:path";
import { BECKON, type Scratch } from "../rigs/relay.ts";

export const BARE = BECKON.with(-1, join(import.meta.dirname, "bare-server.ts"));

/** Starts a server, and resolves when it has given its first answer. */
export async function launch(command: string[], { env }: Pick<Scratch, "env">) {
  const began = performance.now();
  const child = Bun.spawn(command, {
    env: { ...env, BECKON_PORT: "0" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const { value } = await child.stdout.getReader().read();
  const url = /listening on (http:\S+)/.exec(Buffer.from(value ?? []).toString())?.[1] ?? "";
  await (await fetch(`${url}/api/health`)).json();
  const startMs = performance.now() - began;
  async function stop(): Promise<void> {
    child.kill();
    await child.exited;
  }
  return { url, pid: child.pid, startMs, [Symbol.asyncDispose]: stop };
}
