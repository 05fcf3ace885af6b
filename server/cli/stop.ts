import { parseArgs } from "node:util";
import { Refusal } from "../../shared/errors.ts";
import type { WorkingAgent } from "../../shared/settings.ts";
import { type Home, openHome } from "../config/home.ts";
import { lockHome } from "../store/database.ts";
import { callRelay, RelayNotRunning } from "./control.ts";
import { describeStop } from "./print.ts";

const PATIENCE_MS = 15_000;

export async function run(args: string[]): Promise<void> {
  const { all } = parseArgs({ args, options: { all: { type: "boolean", default: false } } }).values;
  const home = openHome();
  try {
    const { working, pid } = await callRelay(home, "POST /api/shutdown", { body: { all } });
    await untilFree(home, pid);
    console.log(describeStop(working, all));
  } catch (error) {
    if (!(error instanceof RelayNotRunning)) throw error;
    if (all) console.log(describeStop(await endLeftAgents(home), true));
    else console.log("No relay is running. `beckon stop --all` ends any agents that one left.");
  }
}

/** So that `beckon stop && beckon start` works. */
async function untilFree(home: Home, pid: number): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await Bun.sleep(25)) {
    using lock = lockHome(home.lock);
    if (lock) return;
  }
  throw new Refusal("conflict", `The relay has not stopped. It is safe to end it with \`kill -9 ${pid}\`.`);
}

/** Only a relay can close their turns and cards properly, so one runs for a moment, on a spare port. */
async function endLeftAgents(home: Home): Promise<WorkingAgent[]> {
  const { startRelay } = await import("../relay.ts");
  Object.assign(process.env, { BECKON_HOST: "127.0.0.1", BECKON_PORT: "0" });
  const relay = await startRelay(home, () => undefined);
  const working = relay.working();
  await relay.stop(true);
  return working;
}
