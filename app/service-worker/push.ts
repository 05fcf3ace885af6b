import type { PushMessage } from "../../shared/sync/push.ts";
import { request } from "../relay/request.ts";
import { subscribe } from "../screens/push/subscription.ts";
import type { WorkerMessage } from "../screens/push/worker-message.ts";
import { onPress } from "./press.ts";
import { closeWhere, show } from "./tray.ts";

declare const self: ServiceWorkerGlobalScope;

/** Before iOS 18.4, Safari hands a declarative message over like any other. */
type Payload = PushMessage | { web_push: number; notification: { data: PushMessage } };

export function listenForPushes(): void {
  self.addEventListener("push", (event) => {
    const payload: Payload | undefined = event.data?.json();
    if (payload) event.waitUntil(receive("web_push" in payload ? payload.notification.data : payload));
  });
  self.addEventListener("notificationclick", (event) => event.waitUntil(onPress(event)));
  self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(subscribeAgain()));
  self.addEventListener("message", (event) => {
    const { type, cardIds }: Partial<WorkerMessage> = event.data ?? {};
    if (!cardIds) return;
    event.waitUntil(
      closeWhere(({ card }) => card !== undefined && cardIds.includes(card.id) === (type === "close")),
    );
  });
}

async function receive(message: PushMessage): Promise<void> {
  if (message.type === "show") await show(message);
  else await closeWhere(({ tag }) => tag === message.tag);
  await self.navigator.setAppBadge?.(message.openCards).catch(reportError);
}

async function subscribeAgain(): Promise<void> {
  const status = await request("GET /api/push");
  if (status.subscription) await subscribe(self.registration.pushManager, status, status.subscription);
}
