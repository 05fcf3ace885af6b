// The notifications that this device shows.
import type { PushNotification } from "../../shared/sync/push.ts";

declare const self: ServiceWorkerGlobalScope;

export interface NotificationData {
  message: PushNotification;
  /** One for each button, so that pressing it twice is one command. */
  answerIds: string[];
}

interface Action {
  action: string;
  title: string;
  type?: "text";
  placeholder?: string;
}

let turn: Promise<unknown> = Promise.resolve();

/** Chromium can lose a notification that is being shown while the list of them is read. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = turn.then(work, work);
  turn = result;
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
    // A reminder replaces its notification, and must be heard all the same.
    renotify: !silent,
    requireInteraction: card !== undefined && !silent,
    icon: "/icons/icon-192.png",
    actions: actionsOf(card),
  };
  return inTurn(() => self.registration.showNotification(title, options));
}

/** Resolves with those that it closed. */
export function closeWhere(isStale: (message: PushNotification) => boolean): Promise<PushNotification[]> {
  return inTurn(async () => {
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

function actionsOf(card: PushNotification["card"]): Action[] {
  const actions: Action[] = (card?.buttons ?? []).map((title, index) => ({ action: String(index), title }));
  // Elsewhere a text action would be a button that sends nothing.
  if (card?.takesReply && "reply" in NotificationEvent.prototype) {
    actions.push({ action: "reply", type: "text", title: "Reply", placeholder: "Type a reply…" });
  }
  return actions.slice(0, "maxActions" in Notification ? Number(Notification.maxActions) : 0);
}
