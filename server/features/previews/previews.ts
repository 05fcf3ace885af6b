import type { LaneSettings } from "../../../shared/features/previews.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Mcp } from "../../agents/mcp/endpoint.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import { createLane } from "./lane.ts";
import { wildcardOf } from "./origins.ts";
import { createPorts } from "./ports.ts";
import { createPreviewTool } from "./preview-tool.ts";
import { createPublisher } from "./publisher.ts";
import { createRegistry } from "./registry.ts";
import { previewRoutes } from "./routes.ts";

export interface PreviewsOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  home: Home;
  config: ConfigFile;
  cookie: { name: string };
  conversations: Conversations;
  mcp: Pick<Mcp, "offer">;
  /** These two may be called only once `start` has been. */
  port(): number;
  origin(): string;
}

export function createPreviews(options: PreviewsOptions) {
  const { store, events, alarms, home, config, conversations, port, origin } = options;
  const relay = { port, origin, cookieName: options.cookie.name };

  function boundsOf(conversationId: string): Bounds {
    const conversation = conversations.get(conversationId);
    if (conversation.archived)
      throw new Refusal(
        "conflict",
        "This conversation is archived, so it has no previews. Restore it first.",
      );
    return { folder: conversation.cwd, home: home.root };
  }

  function originPool(): string[] | undefined {
    const status = lane.status();
    return status.running && !wildcardOf(status.origins) ? status.origins : undefined;
  }

  const ports = createPorts(
    logged("announcing a preview's state", (): void => {
      events.announce({ type: "changed", topic: "previews" });
      for (const { conversationId } of registry.list()) conversations.reconsider(conversationId);
    }),
  );
  const registry = createRegistry({ store, events, alarms, ports, conversations, originPool });
  const settings = (): LaneSettings => config.current().previews;
  const lane = createLane({ settings, relay, ports, boundsOf, previews: registry.list });
  const publisher = createPublisher({ lane, registry, ports, boundsOf });

  /**
   * Also runs at each start, since the relay may have died between archiving a conversation and closing its
   * links.
   */
  function closeAbandoned(): void {
    for (const preview of registry.list()) {
      const conversation = conversations.find(preview.conversationId);
      // The database has already deleted the previews of a deleted conversation, so only reload them.
      if (!conversation) registry.refresh();
      else if (conversation.archived) registry.close(preview);
    }
  }

  conversations.on.archived(() => store.afterCommit(closeAbandoned));
  conversations.on.deleted(() => store.afterCommit(closeAbandoned));
  // The server behind a port may be one of the agent's own processes.
  conversations.on.keepsWorker((id) => registry.list(id).some((preview) => preview.port !== undefined));
  conversations.on.servers((id) =>
    registry
      .list(id)
      .filter(registry.isOnline)
      .map(({ port, label }) => (port ? `:${port}` : label)),
  );
  options.mcp.offer(createPreviewTool({ publisher, registry, status: lane.status }));

  /** Writes config.json, and applies it at once. */
  async function configure(changes: Partial<LaneSettings>): Promise<void> {
    // Funnel is consent for a tailnet's address. Left on, it would open the next one to the internet unasked.
    const leavesTailnet = changes.publicUrl?.every((origin) => !origin.includes(".ts.net"));
    if (leavesTailnet && config.current().previews.funnel) config.set(["previews", "funnel"], false);
    for (const [key, value] of Object.entries(changes)) config.set(["previews", key], value);
    await lane.stop();
    lane.start();
    registry.refresh();
  }

  return {
    routes: previewRoutes({ store, config, lane, registry, publisher, configure }),
    status: lane.status,
    configure,
    start(): void {
      registry.recover();
      closeAbandoned();
      lane.start();
      if (registry.list().length > 0) registry.refresh();
    },
    stop(): Promise<void> {
      ports.watch([]);
      return lane.stop();
    },
  };
}
