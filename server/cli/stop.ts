import { parseArgs } from "node:util";
import type { WorkingAgent } from "../../shared/settings.ts";
import { ensureBuild } from "../build/builds.ts";
import { type Home, openHome } from "../config/home.ts";
import { callRelay, RelayNotRunning } from "./control.ts";
import { describeStop } from "./print.ts";
import { untilStopped } from "./running-relay.ts";

export async function run(args: string[]): Promise<void> {
  const { all } = parseArgs({ args, options: { all: { type: "boolean", default: false } } }).values;
  const home = openHome();
  try {
    const { working, pid } = await callRelay(home, "POST /api/shutdown", { body: { all } });
    await untilStopped(home, pid);
    console.log(describeStop(working, all));
  } catch (error) {
    if (!(error instanceof RelayNotRunning)) throw error;
    if (all) console.log(describeStop(await endLeftAgents(home), true));
    else console.log("No relay is running. `beckon stop --all` ends any agents that one left.");
  }
}

/** Only a relay can close their turns and cards properly, so one runs for a moment, on a spare port. */
async function endLeftAgents(home: Home): Promise<WorkingAgent[]> {
  const { startRelay } = await import("../relay.ts");
  Object.assign(process.env, { BECKON_HOST: "127.0.0.1", BECKON_PORT: "0", BECKON_TUNNEL: "off" });
  const relay = await startRelay(home, await ensureBuild(home.cache), () => undefined);
  const working = relay.working();
  await relay.stop(true);
  return working;
}
