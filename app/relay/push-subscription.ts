// This browser's push subscription. The service worker uses this file too, so it must not touch the page.
import type { PushPreferences, PushStatus } from "../../shared/sync/push.ts";
import type { RelayClient } from "./client.ts";

/** A page posts this to the service worker, to close these cards' notifications or all but theirs. */
export interface CloseNotifications {
  type: "close" | "keep";
  cardIds: string[];
  /** The notifications of these peers stay in any case. */
  machineIds?: string[];
}

/** Subscribes this browser, or renews its subscription, and tells the relay. */
export async function subscribe(
  client: RelayClient,
  pushManager: PushManager,
  status: PushStatus,
  { topics, hideText }: PushPreferences,
): Promise<PushStatus> {
  const present = await pushManager.getSubscription();
  if (present && isUseless(present, status)) await present.unsubscribe();
  const options = { userVisibleOnly: true, applicationServerKey: status.publicKey };
  const { endpoint = "", keys } = (await pushManager.subscribe(options)).toJSON();
  const body = { endpoint, keys: { p256dh: keys?.p256dh ?? "", auth: keys?.auth ?? "" }, topics, hideText };
  return client.request("PUT /api/push/subscription", { body });
}

/** A browser goes on offering a subscription that its push service has dropped, or that another relay made. */
function isUseless(
  { endpoint, options }: PushSubscription,
  { subscription, publicKey }: PushStatus,
): boolean {
  if (subscription?.gone && subscription.endpoint === endpoint) return true;
  if (!options?.applicationServerKey) return false;
  const key = btoa(String.fromCharCode(...new Uint8Array(options.applicationServerKey)));
  return key.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "") !== publicKey;
}
