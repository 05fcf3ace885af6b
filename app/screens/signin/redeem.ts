import type { Snapshot } from "../../../shared/sync/live.ts";
import { request } from "../../relay/request.ts";

let early: { secret: string; attempt: Promise<Snapshot> } | undefined;

export function linkSecret(): string {
  return location.pathname === "/signin" ? location.hash.slice(1) : "";
}

/** Sends a link's secret while the app is still starting. The sign-in screen takes the outcome from `redeem`. */
export function redeemEarly(): void {
  const secret = linkSecret();
  if (!secret) return;
  early = { secret, attempt: redeem(secret) };
  // It may fail before the screen is there to say so.
  void Promise.allSettled([early.attempt]);
}

export async function redeem(secret: string): Promise<Snapshot> {
  const begun = early?.secret === secret ? early.attempt : undefined;
  early = undefined;
  return begun ?? (await request("POST /api/signin", { body: { secret } })).snapshot;
}
