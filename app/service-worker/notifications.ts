// The notifications that this device shows.
import type { PushNotification } from "../../shared/sync/push.ts";

declare const self: ServiceWorkerGlobalScope;

export interface NotificationData {
  message: PushNotification;
  /** One for each button, so that pressing it twice is one command. */
  answerIds: string[];
}

interface NotificationButton {
  action: string;
  title: string;
  type?: "text";
  placeholder?: string;
}

let queue: Promise<unknown> = Promise.resolve();

/**
 * Chromium can lose a notification that is shown while the list is being read, so these calls run one at a
 * time.
 */
function serially<T>(work: () => Promise<T>): Promise<T> {
  const result = queue.then(work, work);
  queue = result;
  return result;
}

export function show(message: PushNotification, { silent = false } = {}): Promise<void> {
  const { title, body, tag, card } = message;
  const data: NotificationData = { message, answerIds: (card?.buttons ?? []).map(() => crypto.randomUUID()) };
  const options = {
    body,
    tag,
    data,
    silent,
    // A reminder replaces the notification with the same tag, which is silent without this.
    renotify: !silent,
    requireInteraction: card !== undefined && !silent,
    icon: "/icons/icon-192.png",
    actions: actionsOf(card),
  };
  return serially(() => self.registration.showNotification(title, options));
}

/** Resolves with those that it closed. */
export function closeWhere(isStale: (message: PushNotification) => boolean): Promise<PushNotification[]> {
  return serially(async () => {
    const closed: PushNotification[] = [];
    for (const notification of await self.registration.getNotifications()) {
      const data: NotificationData | null = notification.data;
      if (!data?.message || !isStale(data.message)) continue;
      notification.close();
      closed.push(data.message);
    }
    return closed;
  });
}

function actionsOf(card: PushNotification["card"]): NotificationButton[] {
  const actions: NotificationButton[] = (card?.buttons ?? []).map((title, index) => ({
    action: String(index),
    title,
  }));
  // In a browser without inline replies, this action would be a button that sends nothing.
  if (card?.takesReply && "reply" in NotificationEvent.prototype) {
    actions.push({ action: "reply", type: "text", title: "Reply", placeholder: "Type a reply…" });
  }
  return actions.slice(0, "maxActions" in Notification ? Number(Notification.maxActions) : 0);
}
