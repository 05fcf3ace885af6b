// Shared with the service worker, so nothing here may touch the page.
import type { PushPreferences, PushStatus } from "../../../shared/sync/push.ts";
import { request } from "../../relay/request.ts";

/** Subscribes this browser, or mends its subscription, and tells the relay. */
export async function subscribe(
  pushManager: PushManager,
  status: PushStatus,
  { topics, hideText }: PushPreferences,
): Promise<PushStatus> {
  const present = await pushManager.getSubscription();
  if (present && isUseless(present, status)) await present.unsubscribe();
  const options = { userVisibleOnly: true, applicationServerKey: status.publicKey };
  const { endpoint = "", keys } = (await pushManager.subscribe(options)).toJSON();
  const body = { endpoint, keys: { p256dh: keys?.p256dh ?? "", auth: keys?.auth ?? "" }, topics, hideText };
  return request("PUT /api/push/subscription", { body });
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
