import { nodeCrypto, nodeNet } from "../../platform/builtins.ts";
import { causeOf } from "../../platform/causes.ts";
import type { Config } from "../../platform/config/schema.ts";
import { isPrivateAddress, isPrivateName } from "../../platform/http/addresses.ts";
import type { Store } from "../../platform/store/store.ts";
import { type PushContent, payloadOf, pushMessageOf } from "./messages.ts";
import { resultOf, type SendResult } from "./send-result.ts";
import type { Subscription } from "./subscriptions.ts";

export type Sender = ReturnType<typeof createSender>;

interface SenderOptions {
  store: Store;
  config(): Config["push"];
  openCards(): number;
}

const ANSWER_TIMEOUT_MS = 15_000;
/** A signature lasts twelve hours, and Apple asks for no more than one an hour. */
const SIGNATURE_REUSE_MS = 6 * 3600_000;
/**
 * The VAPID contact of a relay with no public name. Apple refuses it, but an iPhone cannot reach such a relay
 * anyway.
 */
const FALLBACK_CONTACT = "mailto:beckon@example.com";

export function createSender({ store, config, openCards }: SenderOptions) {
  const keys: { publicKey: string; privateKey: string } = JSON.parse(store.constant("vapid_keys", makeKeys));
  const signatures = new Map<string, { header: string; at: number }>();

  async function sign(subscription: Subscription): Promise<string> {
    const audience = new URL(subscription.endpoint).origin;
    const contact =
      config().subject ??
      (looksPublic(new URL(subscription.origin)) ? subscription.origin : FALLBACK_CONTACT);
    const known = signatures.get(audience + contact);
    if (known && Math.abs(Date.now() - known.at) < SIGNATURE_REUSE_MS) return known.header;
    const { getVapidHeaders } = await import("web-push");
    const header = getVapidHeaders(
      audience,
      contact,
      keys.publicKey,
      keys.privateKey,
      "aes128gcm",
    ).Authorization;
    signatures.set(audience + contact, { header, at: Date.now() });
    return header;
  }

  async function post(
    subscription: Subscription,
    content: PushContent,
    hideText: boolean,
    signal?: AbortSignal,
  ): Promise<Response> {
    const message = pushMessageOf(content, hideText, openCards());
    const payload = payloadOf(message, isApple(subscription.endpoint) ? subscription.origin : undefined);
    const { generateRequestDetails } = await import("web-push");
    const { headers, body } = generateRequestDetails(subscription, JSON.stringify(payload), {
      TTL: Math.max(1, Math.round((content.expiresAt - Date.now()) / 1000)),
      urgency: content.urgency,
      // Replaces a push about the same card that the service has not yet delivered. Apple refuses topics that
      // others take, and gets no second push about a card.
      topic: isApple(subscription.endpoint) ? undefined : message.tag.replaceAll("-", "").slice(0, 32),
    });
    return fetch(subscription.endpoint, {
      method: "POST",
      headers: { ...headers, Authorization: await sign(subscription) },
      body: new Uint8Array(body),
      redirect: "manual",
      signal: AbortSignal.any([AbortSignal.timeout(ANSWER_TIMEOUT_MS), ...(signal ? [signal] : [])]),
    });
  }

  async function mayPostTo(endpoint: URL): Promise<boolean> {
    if (config().allowedOrigins.includes(endpoint.origin)) return true;
    if (!looksPublic(endpoint)) return false;
    return !(await Bun.dns.lookup(endpoint.hostname)).some(({ address }) => isPrivateAddress(address));
  }

  return {
    publicKey: keys.publicKey,
    /** Never rejects. */
    async send(subscription: Subscription, content: PushContent, signal?: AbortSignal): Promise<SendResult> {
      const endpoint = new URL(subscription.endpoint);
      try {
        if (!(await mayPostTo(endpoint))) return { outcome: "refused", problem: notPublic(endpoint) };
        let response = await post(subscription, content, subscription.hideText, signal);
        // The payload was too large, so send it again with its text hidden.
        if (response.status === 413) response = await post(subscription, content, true, signal);
        return await resultOf(response, endpoint);
      } catch (error) {
        return {
          outcome: "later",
          problem: `The relay could not reach ${endpoint.host} (${causeOf(error)}). Check its network.`,
        };
      }
    },
  };
}

/**
 * A device chooses the URL that the relay posts to, so it must not be able to name a private one. This checks
 * the URL's text only. Push services have names, so any bare IP address is refused.
 */
export function looksPublic(endpoint: URL): boolean {
  const { protocol, hostname, username, password } = endpoint;
  return (
    protocol === "https:" && !username && !password && !nodeNet().isIP(hostname) && !isPrivateName(hostname)
  );
}

export function isApple(endpoint: string): boolean {
  return new URL(endpoint).hostname.endsWith(".push.apple.com");
}

export function notPublic({ origin }: URL): string {
  return `${origin} is not a public HTTPS address. To push there, add it to "push.allowedOrigins" in config.json.`;
}

/** Made with the platform's own cryptography, so that web-push is not loaded until the first push. */
function makeKeys(): string {
  const curve = nodeCrypto().createECDH("prime256v1");
  const publicKey = curve.generateKeys().toString("base64url");
  const privateKey = Buffer.from(curve.getPrivateKey("hex").padStart(64, "0"), "hex").toString("base64url");
  return JSON.stringify({ publicKey, privateKey });
}
