// Keeps this device's notifications working and in step with the open cards, while the app is open.
import { effect, signal } from "@preact/signals";
import { inBackground } from "../sync/background.ts";
import { connection } from "../sync/live.ts";
import { cards } from "../sync/overview.ts";
import { Unreachable } from "../sync/request.ts";
import { call, signedOut } from "../sync/session.ts";
import { subscribe } from "./subscription.ts";
import type { WorkerMessage } from "./worker-message.ts";

/** This device has opted in, but pushes do not reach it. */
export const pushIsBroken = signal(false);

export function keepPushWorking(): void {
  if (!navigator.serviceWorker || !("PushManager" in window)) return;

  // iOS tells nobody when a subscription changes, so it is checked at each connection.
  effect(() => {
    if (connection.value === "live") inBackground("check its notifications", check());
  });

  let known: string[] = [];
  effect(() => {
    const open = cards.value.map(({ id }) => id);
    const closed = known.filter((id) => !open.includes(id));
    known = open;
    // A hidden page may be behind, so it speaks only of the cards that it saw close.
    if (signedOut.value) tell({ type: "keep", cardIds: [] });
    else if (connection.value === "live" && !document.hidden) tell({ type: "keep", cardIds: open });
    else if (closed.length > 0) tell({ type: "close", cardIds: closed });
  });
}

function tell(message: WorkerMessage): void {
  if (Notification.permission === "granted") navigator.serviceWorker.controller?.postMessage(message);
}

async function check(): Promise<void> {
  const status = await call("GET /api/push");
  if (!status.subscription) return;
  try {
    if (Notification.permission !== "granted") throw new Error("Notifications are no longer allowed.");
    const { pushManager } = await navigator.serviceWorker.ready;
    const { subscription } = await subscribe(pushManager, status, status.subscription);
    pushIsBroken.value = subscription?.gone ?? false;
  } catch (error) {
    if (!(error instanceof Unreachable)) pushIsBroken.value = true;
    throw error;
  }
}
