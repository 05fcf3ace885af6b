import { hostname } from "node:os";
import * as z from "zod";
import type { Settings, WorkingAgent } from "../../../shared/features/settings.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import { configSchema } from "../../platform/config/schema.ts";
import { VERSION } from "../../platform/config/version.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { EventLog } from "../../platform/store/event-log.ts";

interface SettingsOptions {
  config: ConfigFile;
  events: EventLog;
  working(): WorkingAgent[];
  /** Stops the relay once the present request is answered. */
  stopSoon(all: boolean): void;
}

/** The routes about the relay itself. */
export function settingsRoutes({ config, events, working, stopSoon }: SettingsOptions) {
  function settings(): Settings {
    const { name = hostname(), cardTimeoutSeconds, relayTools, agentSessions, keepAwake } = config.current();
    return { name, cardTimeoutSeconds, relayTools, agentSessions, keepAwake };
  }

  return createRoutes("Settings")
    .get("/api/health", () => ({ ok: true, version: VERSION }), {
      access: "open",
      summary: "`{ok: true, version}`.",
    })
    .get("/api/settings", settings, {
      access: "owner",
      summary: "`{name, cardTimeoutSeconds, relayTools, agentSessions, keepAwake}`.",
    })
    .patch(
      "/api/settings",
      ({ body }) => {
        for (const [key, value] of Object.entries(body)) config.set([key], value);
        events.announce({ type: "changed", topic: "settings" });
        return settings();
      },
      {
        access: "owner",
        body: z.strictObject({
          name: configSchema.shape.name,
          cardTimeoutSeconds: configSchema.shape.cardTimeoutSeconds.unwrap().optional(),
          relayTools: z.boolean().optional(),
          agentSessions: z.boolean().optional(),
          keepAwake: z.boolean().optional(),
        }),
        summary: "Writes settings to `config.json`, and returns them all.",
      },
    )
    .post(
      "/api/shutdown",
      ({ body }) => {
        stopSoon(body.all);
        return { pid: process.pid, working: working() };
      },
      {
        access: "host",
        body: z.object({ all: z.boolean() }),
        summary: "Stops the relay, and with `all` its agents too.",
      },
    );
}
