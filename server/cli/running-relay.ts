import type { HostingStatus } from "../../shared/features/hosting.ts";
import { Refusal } from "../../shared/http/errors.ts";
import type { Home } from "../platform/config/home.ts";
import { isHomeLocked } from "../platform/store/database.ts";
import { callRelay, RelayNotRunning } from "./control.ts";

const STOP_PATIENCE_MS = 15_000;
const START_PATIENCE_MS = 45_000;
const LOOK_EVERY_MS = 25;

/** Undefined if no relay runs. */
export async function relayStatus(home: Home): Promise<HostingStatus | undefined> {
  try {
    return await callRelay(home, "GET /api/hosting");
  } catch (error) {
    if (error instanceof RelayNotRunning) return undefined;
    throw error;
  }
}

/** Gives the first status that `isAwaited`, or else the last before giving up. */
export async function untilStatus(
  home: Home,
  isAwaited: (status: HostingStatus | undefined) => boolean,
): Promise<HostingStatus | undefined> {
  const deadline = Date.now() + START_PATIENCE_MS;
  for (;;) {
    const status = await relayStatus(home);
    if (isAwaited(status) || Date.now() > deadline) return status;
    await Bun.sleep(LOOK_EVERY_MS);
  }
}

/** Until each tunnel is up or has failed. */
export function untilTunnelsSettle(home: Home): Promise<HostingStatus | undefined> {
  return untilStatus(home, (status) => !status?.tunnels.some(({ state }) => state === "starting"));
}

/** So that `beckon stop && beckon start` works. */
export async function untilStopped(home: Home, pid: number): Promise<void> {
  const deadline = Date.now() + STOP_PATIENCE_MS;
  for (; Date.now() < deadline; await Bun.sleep(LOOK_EVERY_MS)) {
    if (!isHomeLocked(home.lock)) return;
  }
  throw new Refusal("conflict", `The relay has not stopped. It is safe to end it with \`kill -9 ${pid}\`.`);
}
