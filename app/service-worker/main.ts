import { clientsClaim } from "workbox-core";
import { createHandlerBoundToURL, type PrecacheEntry, precacheAndRoute } from "workbox-precaching";
import { NavigationRoute, registerRoute } from "workbox-routing";
import type { PushMessage, PushNotification } from "../../shared/sync/push.ts";
import { createClient, HOME_RELAY } from "../relay/client.ts";
import { SYNC_TAG } from "../relay/outbox.ts";
import { type CloseNotifications, subscribe } from "../relay/push-subscription.ts";
import { createShares } from "../relay/shares.ts";
import { createStorage } from "../relay/storage.ts";
import { closeSent, onNotificationClick, showRefusals } from "./notification-click.ts";
import { closeWhere, show } from "./notifications.ts";
import { outboxOf, peersWithOutbox } from "./outboxes.ts";
import { cacheCard, uncacheCard } from "./pushed-cards.ts";

declare const self: ServiceWorkerGlobalScope;
/** Every file of this build, filled in by the bundler. */
declare const PRECACHE: PrecacheEntry[];

declare global {
  interface ExtendableEvent {
    /** On an install event, where the browser has static routing. */
    addRoutes?(rule: { condition: { urlPattern: string }; source: "network" }): Promise<void>;
  }
  interface PushEvent {
    /** In place of `data`, for a declarative message that Safari will show by itself. */
    notification?: { data?: PushNotification } | null;
  }
  interface ServiceWorkerGlobalScopeEventMap {
    sync: ExtendableEvent & { tag: string };
  }
}

/** Before iOS 18.4, Safari hands a declarative message over like any other. */
type Payload = PushMessage | { web_push: number; notification: { data: PushMessage } };

const client = createClient(HOME_RELAY.basePath);
const shares = createShares(createStorage(HOME_RELAY.storageKey));

precacheAndRoute(PRECACHE);
registerRoute("/share", ({ request }) => receiveShare(request), "POST");
registerRoute(
  new NavigationRoute(createHandlerBoundToURL("/index.html"), { denylist: [/^\/(api|mcp|assets)\b/] }),
);

// Otherwise every call of the API would first wait for this worker to wake and decline it.
self.addEventListener("install", (event) => {
  event.addRoutes?.({ condition: { urlPattern: "/api/*" }, source: "network" }).catch(reportError);
});

// A new version takes over at once. Each page then picks its own moment to reload.
self.addEventListener("install", () => void self.skipWaiting());
clientsClaim();

self.addEventListener("push", (event) => {
  const payload: Payload | undefined = event.data?.json();
  if (payload) event.waitUntil(receive("web_push" in payload ? payload.notification.data : payload));
  else event.waitUntil(keepCardOf(event.notification?.data));
});
self.addEventListener("notificationclick", (event) => event.waitUntil(onNotificationClick(event)));
self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(subscribeAgain()));
self.addEventListener("message", (event) => {
  const { type, cardIds, machineIds = [] }: Partial<CloseNotifications> = event.data ?? {};
  if (!cardIds) return;
  event.waitUntil(
    closeWhere(
      ({ card }) =>
        card !== undefined &&
        !machineIds.includes(card.machineId ?? "") &&
        cardIds.includes(card.id) === (type === "close"),
    ),
  );
});

self.addEventListener("sync", (event) => {
  if (event.tag === SYNC_TAG) event.waitUntil(flushOrFail());
});

/** The browser tries a failed sync again later. */
async function flushOrFail(): Promise<void> {
  const machineIds = [undefined, ...(await peersWithOutbox())];
  const failures = await Promise.all(machineIds.map(flush));
  const [failure] = failures.flat();
  if (failure) throw failure;
}

async function flush(machineId: string | undefined): Promise<Error[]> {
  const outbox = outboxOf(machineId);
  const waiting = (await outbox.read()).filter((entry) => !entry.refusal);
  const failures = await outbox.flush();
  const explained = await closeSent(machineId);
  await showRefusals(
    outbox,
    waiting.filter((entry) => entry.type !== "answer" || !explained.includes(entry.cardId)),
  );
  return failures;
}

/** The manifest's share target. The page that it leads to asks where the share should go. */
async function receiveShare(request: Request): Promise<Response> {
  try {
    await shares.add(await request.formData());
    return Response.redirect("/share", 303);
  } catch (error) {
    console.warn("Beckon could not keep a share.", error);
    return Response.redirect("/share?lost=1", 303);
  }
}

async function receive(message: PushMessage): Promise<void> {
  const badge = self.navigator.setAppBadge?.(message.openCards).catch(reportError);
  await Promise.all(
    message.type === "show" ? [show(message), keepCardOf(message), badge] : [clear(message.tag), badge],
  );
}

async function keepCardOf(message: PushNotification | undefined): Promise<void> {
  if (!message?.card) return;
  await cacheCard(message.card).catch((error: unknown) =>
    console.warn("Beckon could not keep a notification's card. The app will fetch it.", error),
  );
}

async function clear(tag: string): Promise<void> {
  for (const { card } of await closeWhere((shown) => shown.tag === tag)) if (card) await uncacheCard(card);
}

async function subscribeAgain(): Promise<void> {
  const status = await client.request("GET /api/push");
  if (status.subscription)
    await subscribe(client, self.registration.pushManager, status, status.subscription);
}
