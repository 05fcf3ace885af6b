// Keeps this device's notifications working and in step with the open cards, while the app is open.
import { computed, effect, signal } from "@preact/signals";
import type { PushStatus } from "../../../shared/sync/push.ts";
import { inBackground } from "../../relay/background.ts";
import { cards, revisions } from "../../relay/overview.ts";
import { Unreachable } from "../../relay/request.ts";
import { entriesOf } from "../../relay/sending.ts";
import { call, connection, signedOut } from "../../relay/session.ts";
import { subscribe } from "./subscription.ts";
import type { WorkerMessage } from "./worker-message.ts";

/** This device has opted in, but pushes do not reach it. */
export const pushIsBroken = signal(false);

/** Why the push service did not take the last push to this device. */
export const pushProblem = signal<string | undefined>(undefined);

export function keepPushWorking(): void {
  if (!navigator.serviceWorker || !("PushManager" in window)) return;

  // iOS tells nobody when a subscription changes, so it is checked at each connection.
  effect(() => {
    if (connection.value === "live") inBackground("check its notifications", check());
  });

  const revision = computed(() => revisions.value.push);
  effect(() => {
    if (revision.value) inBackground("check its notifications", readStatus());
  });

  // The notification of an answer that was taken back would go on saying "queued".
  effect(() => {
    const cardIds = entriesOf("answer").flatMap(({ takenBack, cardId }) => (takenBack ? cardId : []));
    if (cardIds.length > 0) tell({ type: "close", cardIds });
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

async function readStatus(): Promise<PushStatus> {
  const status = await call("GET /api/push");
  pushProblem.value = status.subscription?.problem;
  return status;
}

async function check(): Promise<void> {
  const status = await readStatus();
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
