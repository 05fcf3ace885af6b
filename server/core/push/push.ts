import * as z from "zod";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { type PushStatus, pushTopics } from "../../../shared/sync/push.ts";
import { nodeCrypto } from "../../platform/builtins.ts";
import type { Config } from "../../platform/config/schema.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Presence } from "../sync/presence.ts";
import { followAlerts } from "./alerts.ts";
import { failureContent, testContent } from "./messages.ts";
import { createOutgoing } from "./outgoing.ts";
import { createSender, looksPublic, notPublic } from "./sender.ts";
import { createSubscriptions } from "./subscriptions.ts";

interface PushOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  presence: Presence;
  config(): Config;
  /** On this relay and its peers. */
  openCards(): number;
  conversations: { find(id: string): Conversation | undefined; read: { isFinishing(id: string): boolean } };
}

const subscriptionSchema = z.object({
  endpoint: z.url({ protocol: /^https?$/ }).max(2048),
  keys: z.object({
    p256dh: z.string().max(100).refine(isPublicKey, "expected a P-256 public key in base64url"),
    auth: z.string().regex(/^[\w-]{22}(==)?$/, "expected 16 bytes in base64url"),
  }),
  topics: z.array(z.enum(pushTopics)).max(pushTopics.length),
  hideText: z.boolean(),
});

export function createPush({
  store,
  events,
  alarms,
  presence,
  config,
  openCards,
  conversations,
}: PushOptions) {
  const subscriptions = createSubscriptions(store);
  const sender = createSender({ store, config: () => config().push, openCards });
  const outgoing = createOutgoing({ store, events, alarms, subscriptions, sender });

  function status(deviceId: string): PushStatus {
    const found = subscriptions.find(deviceId);
    if (!found) return { publicKey: sender.publicKey };
    const { topics, hideText, endpoint, gone, problem } = found;
    return { publicKey: sender.publicKey, subscription: { topics, hideText, endpoint, gone, problem } };
  }

  const routes = createRoutes("Notifications")
    .get("/api/push", ({ caller }) => status(caller.id), {
      access: "device",
      summary: "`{publicKey, subscription?}`: the VAPID key, and this device's subscription.",
    })
    .put(
      "/api/push/subscription",
      ({ caller, body, request }) => {
        const endpoint = new URL(body.endpoint);
        if (!looksPublic(endpoint) && !config().push.allowedOrigins.includes(endpoint.origin)) {
          throw new Refusal("invalid_input", notPublic(endpoint));
        }
        const origin = request.headers.get("origin") ?? config().publicUrl ?? new URL(request.url).origin;
        return store.commit(() => {
          const before = status(caller.id);
          subscriptions.save({ ...body, deviceId: caller.id, origin });
          const after = status(caller.id);
          if (!Bun.deepEquals(before, after)) events.announce({ type: "changed", topic: "push" });
          return after;
        });
      },
      {
        access: "device",
        body: subscriptionSchema,
        summary: "Stores this device's subscription, and what it wants to hear of.",
      },
    )
    .delete(
      "/api/push/subscription",
      ({ caller }) => {
        subscriptions.remove(caller.id);
        return status(caller.id);
      },
      { access: "device", summary: "Removes this device's subscription." },
    )
    .post(
      "/api/push/test",
      async ({ caller }) => {
        const subscription = subscriptions.find(caller.id);
        if (!subscription)
          return { accepted: false, message: "Turn notifications on for this device first." };
        const result = await outgoing.sendNow(subscription, testContent(Date.now()));
        if (result.outcome !== "accepted") return { accepted: false, message: result.problem };
        return {
          accepted: true,
          message: "The push service took it. If nothing shows, check this device's notification settings.",
        };
      },
      {
        access: "device",
        summary: "Sends a push now. `{accepted, message}` says what the push service answered.",
      },
    );

  return {
    routes,
    /** Pushes a failure that belongs to no turn. Call it inside a transaction. */
    failure(failure: Parameters<typeof failureContent>[0]): void {
      outgoing.add(failure.tag, failureContent(failure, Date.now()));
      store.afterCommit(outgoing.flush);
    },
    passing: outgoing.passing,
    start(): void {
      const reminderSeconds = (): number => config().push.reminderSeconds;
      followAlerts({
        store,
        events,
        alarms,
        outgoing,
        presence,
        reminderSeconds,
        findConversation: conversations.find,
        isFinishing: conversations.read.isFinishing,
      });
    },
    stop: outgoing.stop,
  };
}

function isPublicKey(text: string): boolean {
  const key = Buffer.from(text, "base64url");
  const own = nodeCrypto().createECDH("prime256v1");
  own.generateKeys();
  try {
    return key.length === 65 && own.computeSecret(key).length > 0;
  } catch {
    return false;
  }
}
