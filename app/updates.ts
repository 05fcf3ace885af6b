// Installs the service worker, and reloads the page into a new version when that interrupts nothing. Drafts
// and the outbox are on disk, so a reload loses neither.

import { effect } from "@preact/signals";
import { inBackground } from "./relay/background.ts";
import type { Relay } from "./relay/relay.ts";

/** Filled in by the bundler. */
declare const IS_DEV: boolean;

let outdated = false;

export function keepUpToDate(relay: Relay): void {
  const workers: ServiceWorkerContainer | undefined = navigator.serviceWorker;
  if (!workers) return;

  let controlled = workers.controller !== null;
  workers.addEventListener("controllerchange", () => {
    outdated = controlled;
    controlled = true;
    const atRest = location.pathname === "/" && !document.querySelector(":is(input, textarea):focus");
    if (IS_DEV || document.hidden || atRest) reloadIfOutdated();
  });
  document.addEventListener("visibilitychange", reloadIfOutdated);

  // A relay is upgraded by restarting it, so each new connection may bring a new version.
  effect(() => {
    if (relay.connection.value === "live")
      requestAnimationFrame(() => inBackground("update itself", update(workers)));
  });
}

async function update(workers: ServiceWorkerContainer): Promise<void> {
  const registration = await workers.getRegistration();
  await (registration ? registration.update() : workers.register("/service-worker.js"));
}

export function reloadIfOutdated(): void {
  if (outdated) location.reload();
}
