import * as z from "zod";
import type { LaneReport, LaneSettings } from "../../../shared/features/previews.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import { laneFields } from "../../platform/config/previews.ts";
import { commandId } from "../../platform/http/input.ts";
import { type Route, route } from "../../platform/http/route.ts";
import { runOnce } from "../../platform/store/commands.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Lane } from "./lane.ts";
import { lifetime, type Publisher, requestFields } from "./publisher.ts";
import type { Registry } from "./registry.ts";

export interface PreviewRoutesOptions {
  store: Store;
  config: ConfigFile;
  lane: Lane;
  registry: Registry;
  publisher: Publisher;
  configure(changes: Partial<LaneSettings>): Promise<void>;
}

export function previewRoutes({
  store,
  config,
  lane,
  registry,
  publisher,
  configure,
}: PreviewRoutesOptions): Route[] {
  const report = (): LaneReport => ({ settings: config.current().previews, status: lane.status() });

  return [
    route("GET /api/previews", {
      access: "owner",
      query: z.object({ conversationId: z.string().optional() }),
      handle: ({ query }) => ({ status: lane.status(), previews: publisher.list(query.conversationId) }),
    }),
    route("POST /api/previews", {
      access: "owner",
      body: z.object({
        id: commandId,
        conversationId: z.string(),
        expiresInSeconds: lifetime,
        ...requestFields,
      }),
      async handle({ body }) {
        const { id, conversationId } = body;
        const target = await publisher.check(conversationId, body);
        const command = { id, conversationId, content: ["preview", body] };
        return publisher.get(runOnce(store, command, () => registry.open(conversationId, target, body)));
      },
    }),
    route("DELETE /api/previews/:id", {
      access: "owner",
      handle({ params }) {
        const preview = registry.list().find(({ id, token }) => id === params.id || token === params.id);
        if (preview) registry.close(preview);
        return { ok: true };
      },
    }),
    route("GET /api/previews/lane", { access: "owner", handle: report }),
    route("PATCH /api/previews/lane", {
      access: "owner",
      body: z.strictObject(laneFields).partial(),
      async handle({ body }) {
        await configure(body);
        return report();
      },
    }),
  ];
}
