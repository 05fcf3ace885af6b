import { parseArgs } from "node:util";
import { openHome } from "../platform/config/home.ts";
import { callRelay, RelayNotRunning, untilStopped } from "./control.ts";
import { describeStop } from "./print.ts";
import { runTemporaryRelay } from "./temporary-relay.ts";

export async function run(args: string[]): Promise<void> {
  const { all } = parseArgs({ args, options: { all: { type: "boolean", default: false } } }).values;
  const home = openHome();
  try {
    const { working, pid } = await callRelay(home, "POST /api/shutdown", { body: { all } });
    await untilStopped(home, pid);
    console.log(describeStop(working, all));
  } catch (error) {
    if (!(error instanceof RelayNotRunning)) throw error;
    if (all) console.log(describeStop(await runTemporaryRelay(home, { endAgents: true }), true));
    else console.log("No relay is running. `beckon stop --all` ends any agents that one left.");
  }
}
