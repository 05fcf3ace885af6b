// Chromium's real service worker and notifications. Two things stand in, as no push service can be reached:
// the browser's subscription is one at the loopback service, and DevTools hands each push to the worker.
import type { Page } from "@playwright/test";
import { untilInstalled } from "./browser.ts";
import type { PushEndpoint } from "./push-service.ts";

export interface Shown {
  title: string;
  body: string;
  actions: string[];
}

/** Each new subscription gets the next of these endpoints. Call it before the page loads the app again. */
export async function offerSubscriptions(page: Page, endpoints: PushEndpoint[]): Promise<void> {
  await page.context().grantPermissions(["notifications", "background-sync"]);
  await page.addInitScript(
    (offered) => {
      if (!globalThis.PushManager) return;
      const used = () => Number(localStorage.getItem("test:used"));
      const current = () => ({
        endpoint: offered[used()].endpoint,
        toJSON: () => offered[used()],
        async unsubscribe() {
          localStorage.setItem("test:used", String(used() + 1));
          localStorage.removeItem("test:subscribed");
        },
      });
      PushManager.prototype.getSubscription = async () =>
        localStorage.getItem("test:subscribed") ? current() : null;
      PushManager.prototype.subscribe = async () => {
        if (used() >= offered.length) throw new Error("Registration failed");
        localStorage.setItem("test:subscribed", "yes");
        return current();
      };
    },
    endpoints.map(({ subscription }) => subscription),
  );
}

/** The notification tray of the device that `page` is on. */
export async function openTray(page: Page) {
  await untilInstalled(page);
  const { origin } = new URL(page.url());
  const [worker] = page.context().serviceWorkers();
  const devTools = await page.context().newCDPSession(page);
  const registered = new Promise<string>((resolve) => {
    devTools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      if (registrations[0]) resolve(registrations[0].registrationId);
    });
  });
  await devTools.send("ServiceWorker.enable");
  const registrationId = await registered;

  // Reading the tray while a notification is being shown can lose it, so the rig waits for the handlers.
  await worker.evaluate(() => {
    self.handling = [];
    self.opened = [];
    const { waitUntil } = ExtendableEvent.prototype;
    ExtendableEvent.prototype.waitUntil = function (work) {
      self.handling.push(work.catch(() => undefined));
      if (this.isTrusted) waitUntil.call(this, work);
    };
    // Only a press by a person may open a window.
    self.clients.openWindow = async (path) => void self.opened.push(path);
  });

  return {
    async deliver(data: string) {
      await worker.evaluate(() => {
        self.arrival = new Promise((resolve) => self.addEventListener("push", resolve, { once: true }));
      });
      await devTools.send("ServiceWorker.deliverPushMessage", { origin, registrationId, data });
      await worker.evaluate(() => self.arrival.then(() => Promise.all(self.handling)).then(() => undefined));
    },
    shown: (): Promise<Shown[]> =>
      worker.evaluate(async () => {
        await Promise.all(self.handling);
        const all = await self.registration.getNotifications();
        return all.map(({ title, body, actions }) => ({
          title,
          body,
          actions: actions.map((action) => action.title),
        }));
      }),
    /** Presses a button of the only notification, or with no label the notification itself. */
    press: (label?: string, { reply = "", times = 1 } = {}) =>
      worker.evaluate(
        async (press) => {
          const [notification] = await self.registration.getNotifications();
          const action = notification.actions.find(({ title }) => title === press.label)?.action ?? "";
          for (let count = 0; count < press.times; count++) {
            self.dispatchEvent(
              new NotificationEvent("notificationclick", { notification, action, reply: press.reply }),
            );
          }
          await Promise.all(self.handling);
        },
        { label, reply, times },
      ),
    /** The addresses that the worker has asked to open. */
    opened: (): Promise<string[]> => worker.evaluate(() => self.opened),
    /** What the browser does when its connection returns. */
    sync: () =>
      devTools.send("ServiceWorker.dispatchSyncEvent", {
        origin,
        registrationId,
        tag: "outbox",
        lastChance: false,
      }),
  };
}
