// What keeps the relay reachable and running: its tunnels, the owner's tools and a host that stays awake.

import { basename } from "node:path";
import * as z from "zod";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Exposure, HostingStatus } from "../../../shared/features/hosting.ts";
import type { RelayEvent } from "../../../shared/sync/events.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import { appOrigin } from "../../platform/auth/origins.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import { listening } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import { configSchema, laneFields } from "../../platform/config/schema.ts";
import { VERSION } from "../../platform/config/version.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { isOwnersEnvironmentStale, refreshOwnersEnvironment } from "../../platform/processes/login-shell.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import { iso } from "../../platform/store/time.ts";
import { createKeepAwake } from "./keep-awake.ts";
import { checkTools } from "./tool-check.ts";
import { createTunnels, type Lane } from "./tunnels.ts";

interface HostingOptions {
  home: Home;
  build: string;
  config: ConfigFile;
  events: EventLog;
  cards: { countOpen(): number };
  conversations: Pick<Conversations, "read" | "on">;
  credentials: Pick<Credentials, "list">;
  previews: Lane;
  port(): number;
}

const exposureSchema = configSchema
  .pick({ publicUrl: true, trustedProxies: true, tunnel: true })
  .extend({ previews: z.strictObject(laneFields).partial().optional() });

export function createHosting(options: HostingOptions) {
  const { home, config, events, conversations, previews } = options;
  const instance = crypto.randomUUID();
  const startedAt = iso(Date.now());
  /** The conversations whose agent is working or waiting for the owner. */
  const busy = new Map<string, HostingStatus["working"][number]>();
  let stopListening: (() => void) | undefined;

  const address = (): string =>
    appOrigin({ host: listening(config.current()).host, allowedHosts: [] }, options.port());
  const onChange = (): void => events.announce({ type: "changed", topic: "hosting" });
  const tunnels = createTunnels({ home, config, previews, address, onChange });
  const awake = createKeepAwake();

  conversations.on.beforeTurn({ appliesTo: isOwnersEnvironmentStale, run: refreshOwnersEnvironment });

  function trackBusy({ id, title, state }: Conversation): void {
    if (state === "working" || state === "waiting") busy.set(id, { title, state });
    else busy.delete(id);
  }

  function follow(changes: RelayEvent[]): void {
    for (const event of changes) {
      if (event.type === "conversation") trackBusy(event.conversation);
      if (event.type === "conversation_deleted") busy.delete(event.conversationId);
    }
    awake.want(busy.size > 0 && config.current().keepAwake);
  }

  function status(): HostingStatus {
    const { publicUrl, tunnel } = config.current();
    return {
      version: VERSION,
      build: basename(options.build),
      pid: process.pid,
      startedAt,
      instance,
      address: address(),
      publicUrl,
      tunnel,
      tunnels: tunnels.statuses(),
      lane: previews.status(),
      awake: awake.status(),
      working: [...busy.values()],
      openCards: options.cards.countOpen(),
      devices: options.credentials.list("device").length,
    };
  }

  async function expose({ publicUrl, trustedProxies, tunnel, previews: lane }: Exposure): Promise<void> {
    await tunnels.stop();
    for (const [key, value] of Object.entries({ publicUrl, trustedProxies, tunnel }))
      config.set([key], value);
    if (lane) await previews.configure(lane);
    tunnels.start();
    onChange();
  }

  return {
    routes: createRoutes("Hosting")
      .get("/api/hosting", status, {
        access: "direct",
        summary: "The relay's version, addresses and tunnels, and who is working.",
      })
      .put(
        "/api/hosting",
        async ({ body }) => {
          await expose(body);
          return status();
        },
        {
          access: "host",
          body: exposureSchema,
          summary: "Writes how the relay is reached to `config.json`, and applies it at once.",
        },
      )
      .post("/api/hosting/check", checkTools, {
        access: "host",
        summary:
          "Reads the login shell again, and says which tools, keys and git identity agents and jobs find.",
      })
      .get(
        "/api/hosting/probe",
        ({ request: { headers }, address: visitor }) => ({
          instance,
          upgrade: headers.has("upgrade"),
          forwarded: headers.has("x-forwarded-for"),
          peer: visitor,
        }),
        {
          access: "open",
          summary:
            "How this request arrived. It lets a public address be checked without sending it a credential.",
        },
      ),
    start(): void {
      logged("looking for working agents", () =>
        follow(conversations.read.active().map((conversation) => ({ type: "conversation", conversation }))),
      )();
      stopListening = events.listen(({ relay }) => follow(relay.map(({ event }) => event)));
      if (process.env.BECKON_TUNNEL !== "off") logged("starting the tunnel", tunnels.start)();
    },
    async stop(): Promise<void> {
      stopListening?.();
      await Promise.all([tunnels.stop(), awake.stop()]);
    },
  };
}
