import * as z from "zod";
import type { LaneReport, LaneSettings } from "../../../shared/features/previews.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import { laneFields } from "../../platform/config/schema.ts";
import { createRoutes } from "../../platform/http/routes.ts";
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

export function previewRoutes({ store, config, lane, registry, publisher, configure }: PreviewRoutesOptions) {
  const report = (): LaneReport => ({ settings: config.current().previews, status: lane.status() });

  return createRoutes("Previews")
    .get(
      "/api/previews",
      ({ query }) => ({ status: lane.status(), previews: publisher.list(query.conversationId) }),
      {
        access: "owner",
        query: z.object({ conversationId: z.string().optional() }),
        summary: "`{status, previews}`, oldest first.",
      },
    )
    .post(
      "/api/previews",
      async ({ body }) => {
        const { id, conversationId } = body;
        const target = await publisher.check(conversationId, body);
        const command = { id, conversationId, content: ["preview", body] };
        return publisher.get(runOnce(store, command, () => registry.open(conversationId, target, body)));
      },
      {
        access: "owner",
        body: z.object({
          id: commandId,
          conversationId: z.string().max(200),
          expiresInSeconds: lifetime,
          ...requestFields,
        }),
        summary:
          "Publishes a `port` or a `dir`, and returns the preview. What is published already keeps its link.",
      },
    )
    .delete(
      "/api/previews/:id",
      ({ params }) => {
        const preview = registry.list().find(({ id, token }) => id === params.id || token === params.id);
        if (preview) registry.close(preview);
        return { ok: true };
      },
      { access: "owner", summary: "Closes a preview, named by its id or its token." },
    )
    .get("/api/previews/lane", report, {
      access: "owner",
      summary: "`{settings, status}` of the preview lane.",
    })
    .patch(
      "/api/previews/lane",
      async ({ body }) => {
        await configure(body);
        return report();
      },
      {
        access: "direct",
        body: z.strictObject(laneFields).partial(),
        summary: "Changes the lane's [settings](previews.md#settings) at once.",
      },
    );
}
