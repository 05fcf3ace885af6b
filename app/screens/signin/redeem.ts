import type { Snapshot } from "../../../shared/sync/live.ts";
import { perRelay, type Relay } from "../../relay/relay.ts";

/** Sign-in requests that began before the screen was drawn, by secret. */
const earlyAttempts = perRelay(() => new Map<string, Promise<Snapshot>>());

export function linkSecret(): string {
  return location.pathname === "/signin" ? location.hash.slice(1) : "";
}

/** Sends a link's secret while the app is still starting. The sign-in screen takes the outcome from `redeem`. */
export function redeemEarly(relay: Relay): void {
  const secret = linkSecret();
  if (!secret) return;
  const attempt = redeem(relay, secret);
  earlyAttempts(relay).set(secret, attempt);
  // It may fail before the screen is there to say so.
  void Promise.allSettled([attempt]);
}

export async function redeem(relay: Relay, secret: string): Promise<Snapshot> {
  const begun = earlyAttempts(relay).get(secret);
  earlyAttempts(relay).clear();
  return begun ?? (await relay.client.request("POST /api/signin", { body: { secret } })).snapshot;
}
