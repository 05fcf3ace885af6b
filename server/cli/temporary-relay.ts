import type { WorkingAgent } from "../../shared/features/settings.ts";
import { ensureBuild } from "../platform/build/builds.ts";
import type { Home } from "../platform/config/home.ts";
import { sendLogTo } from "../platform/config/log.ts";
import { relayLogPath, rotatingLog } from "../platform/config/log-files.ts";

/**
 * Starts a relay on a spare port and stops it again, because only a relay can close turns and cards properly.
 * Returns the agents that were working.
 */
export async function runTemporaryRelay(
  home: Home,
  { endAgents }: { endAgents: boolean },
): Promise<WorkingAgent[]> {
  const { startRelay } = await import("../relay.ts");
  Object.assign(process.env, { BECKON_HOST: "127.0.0.1", BECKON_PORT: "0", BECKON_TUNNEL: "off" });
  sendLogTo(rotatingLog(relayLogPath(home)));
  const relay = await startRelay(home, await ensureBuild(home.cache), () => undefined);
  for (const line of relay.restoreReport) console.log(line);
  const working = relay.working();
  await relay.stop(endAgents);
  return working;
}
