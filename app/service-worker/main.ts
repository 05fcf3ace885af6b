import { clientsClaim } from "workbox-core";
import { createHandlerBoundToURL, type PrecacheEntry, precacheAndRoute } from "workbox-precaching";
import { NavigationRoute, registerRoute } from "workbox-routing";
import { flush, readOutbox, SYNC_TAG } from "../relay/outbox.ts";
import { closeSent, showRefusals } from "./press.ts";
import { listenForPushes } from "./push.ts";

declare const self: ServiceWorkerGlobalScope;
/** Every file of this build, filled in by the bundler. */
declare const PRECACHE: PrecacheEntry[];

declare global {
  interface ExtendableEvent {
    /** On an install event, where the browser has static routing. */
    addRoutes?(rule: { condition: { urlPattern: string }; source: "network" }): Promise<void>;
  }
  interface ServiceWorkerGlobalScopeEventMap {
    sync: ExtendableEvent & { tag: string };
  }
}

precacheAndRoute(PRECACHE);
registerRoute(new NavigationRoute(createHandlerBoundToURL("/index.html"), { denylist: [/^\/(api|mcp)\b/] }));

// Otherwise every call of the API would first wait for this worker to wake and decline it.
self.addEventListener("install", (event) => {
  event.addRoutes?.({ condition: { urlPattern: "/api/*" }, source: "network" }).catch(reportError);
});

// A new version takes over at once. Each page then picks its own moment to reload.
self.addEventListener("install", () => void self.skipWaiting());
clientsClaim();

listenForPushes();

self.addEventListener("sync", (event) => {
  if (event.tag === SYNC_TAG) event.waitUntil(flushOrFail());
});

/** The browser tries a failed sync again later. */
async function flushOrFail(): Promise<void> {
  const waiting = (await readOutbox()).filter((entry) => !entry.refusal);
  const [failure] = await flush();
  const explained = await closeSent();
  await showRefusals(waiting.filter((entry) => entry.type !== "answer" || !explained.includes(entry.cardId)));
  if (failure) throw failure;
}
