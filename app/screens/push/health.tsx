// Keeps this device's notifications working and in step with the open cards, while the app is open.

import { computed, effect, signal } from "@preact/signals";
import type { VNode } from "preact";
import { Unreachable } from "../../../shared/http/client.ts";
import type { PushStatus } from "../../../shared/sync/push.ts";
import { inBackground } from "../../relay/background.ts";
import type { CloseNotifications } from "../../relay/push-subscription.ts";
import { perRelay, type Relay, useRelay } from "../../relay/relay.ts";
import { fromEach, machines, openCards, relays } from "../../relay/relays.ts";
import { Problem } from "../../ui/feedback.tsx";

export const pushHealth = perRelay(() => ({
  /** This device has opted in, but pushes do not reach it. */
  isBroken: signal(false),
  /** Why the push service did not take the last push to this device. */
  problem: signal<string | undefined>(undefined),
}));

export function keepPushWorking(relay: Relay): void {
  if (!navigator.serviceWorker || !("PushManager" in window)) return;

  // iOS fires no event when a subscription changes, so it is checked at each connection.
  effect(() => {
    if (relay.connection.value === "live") inBackground("check its notifications", check(relay));
  });

  const revision = computed(() => relay.overview.revisions.value.push);
  effect(() => {
    if (revision.value) inBackground("check its notifications", readStatus(relay));
  });

  // The notification of an answer that was taken back would go on saying "queued".
  effect(() => {
    const cardIds = fromEach(({ outbox }) => outbox.entriesOf("answer")).flatMap(({ takenBack, cardId }) =>
      takenBack ? cardId : [],
    );
    if (cardIds.length > 0) tell({ type: "close", cardIds });
  });

  let known: string[] = [];
  effect(() => {
    const open = openCards.value.map(({ id }) => id);
    const closed = known.filter((id) => !open.includes(id));
    known = open;
    const heard = relays.value.filter(({ connection }) => connection.value === "live");
    const unheard = machines.value.filter(
      ({ id, devices }) => devices && !heard.some(({ machineId }) => machineId === id),
    );
    // A hidden or disconnected page may not know of new cards, so it closes only the notifications of cards
    // that it saw close.
    if (relay.signedOut.value) tell({ type: "keep", cardIds: [] });
    else if (heard.includes(relay) && !document.hidden)
      tell({ type: "keep", cardIds: open, machineIds: unheard.map(({ id }) => id) });
    else if (closed.length > 0) tell({ type: "close", cardIds: closed });
  });
}

function tell(message: CloseNotifications): void {
  if (Notification.permission === "granted") navigator.serviceWorker.controller?.postMessage(message);
}

async function readStatus(relay: Relay): Promise<PushStatus> {
  const status = await relay.call("GET /api/push");
  pushHealth(relay).problem.value = status.subscription?.problem;
  return status;
}

async function check(relay: Relay): Promise<void> {
  const status = await readStatus(relay);
  if (!status.subscription) return;
  const { subscribe } = await import("../../relay/push-subscription.ts");
  try {
    if (Notification.permission !== "granted") throw new Error("Notifications are no longer allowed.");
    const { pushManager } = await navigator.serviceWorker.ready;
    const { subscription } = await subscribe(relay.client, pushManager, status, status.subscription);
    pushHealth(relay).isBroken.value = subscription?.gone ?? false;
  } catch (error) {
    if (!(error instanceof Unreachable)) pushHealth(relay).isBroken.value = true;
    throw error;
  }
}

export function BrokenPush(): VNode | null {
  const { isBroken, problem } = pushHealth(useRelay());
  if (!isBroken.value && !problem.value) return null;
  return (
    <Problem>
      Notifications no longer reach this device. {problem.value}{" "}
      <a href="/settings/notifications">Mend them in Settings</a>.
    </Problem>
  );
}
