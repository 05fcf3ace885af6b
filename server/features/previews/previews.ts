import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { LaneSettings } from "../../../shared/features/previews.ts";
import { Refusal } from "../../../shared/http/errors.ts";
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
  /** `port` and `origin` may be called only once `start` has been. */
  relay: { port(): number; origin(): string; cookieName: string };
  /** `showPreview` and `changed` must run inside a transaction. */
  conversations: {
    find(id: string): Conversation | undefined;
    showPreview(conversationId: string, previewId: string, label: string): void;
    /** Call it when `keepsWorker` may have changed. */
    changed(conversationId: string): void;
  };
}

export type Previews = ReturnType<typeof createPreviews>;

export function createPreviews(options: PreviewsOptions) {
  const { store, events, alarms, home, config, relay, conversations } = options;

  function boundsOf(conversationId: string): Bounds {
    const conversation = conversations.find(conversationId);
    if (!conversation)
      throw new Refusal("not_found", "No conversation has that id. It may have been deleted.");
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
    logged("announcing a preview's state", () => events.announce({ type: "changed", topic: "previews" })),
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

  events.listen(({ relay }) => {
    if (relay.some(({ event }) => ["conversation_deleted", "conversation_archived"].includes(event.type)))
      closeAbandoned();
  });

  /** Writes config.json, and applies it at once. */
  async function configure(changes: Partial<LaneSettings>): Promise<void> {
    for (const [key, value] of Object.entries(changes)) config.set(["previews", key], value);
    await lane.stop();
    lane.start();
    registry.refresh();
  }

  return {
    routes: previewRoutes({ store, config, lane, registry, publisher, configure }),
    status: lane.status,
    configure,
    tools: [createPreviewTool({ publisher, registry, status: lane.status })],
    /** Whether a live port preview needs this conversation's processes to stay. */
    keepsWorker: (conversationId: string): boolean =>
      registry.list(conversationId).some(({ port }) => port !== undefined),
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
