import { clientsClaim } from "workbox-core";
import { createHandlerBoundToURL, type PrecacheEntry, precacheAndRoute } from "workbox-precaching";
import { NavigationRoute, registerRoute } from "workbox-routing";

declare const self: ServiceWorkerGlobalScope;
/** Every file of this build, filled in by the bundler. */
declare const PRECACHE: PrecacheEntry[];

precacheAndRoute(PRECACHE);
registerRoute(new NavigationRoute(createHandlerBoundToURL("/index.html"), { denylist: [/^\/(api|mcp)\b/] }));

// A new version takes over at once. Each page then picks its own moment to reload.
self.addEventListener("install", () => void self.skipWaiting());
clientsClaim();
