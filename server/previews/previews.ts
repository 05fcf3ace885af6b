import type { Conversation } from "../../shared/conversations.ts";
import type { Tool } from "../../shared/tool.ts";
import type { ConfigFile } from "../config/config-file.ts";
import type { Home } from "../config/home.ts";
import type { Route } from "../http/route.ts";
import type { EventLog } from "../store/event-log.ts";
import type { Store } from "../store/store.ts";
import type { Alarms } from "../store/time.ts";

export interface PreviewsOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  home: Home;
  config: ConfigFile;
  /** The first two may be called only from `start` on. */
  relay: { port(): number; origin(): string; cookieName: string };
  /** `showPreview` and `changed` must run inside a transaction. */
  conversations: {
    find(id: string): Conversation | undefined;
    showPreview(conversationId: string, previewId: string, label: string): void;
    /** Call it when `keepsWorker` may have changed. */
    changed(conversationId: string): void;
  };
}

export interface Previews {
  routes: Route[];
  tools: Tool[];
  /** Whether a live port preview needs this conversation's processes to stay. */
  keepsWorker(conversationId: string): boolean;
  start(): void;
  stop(): Promise<void>;
}

export function createPreviews(_options: PreviewsOptions): Previews {
  return {
    routes: [],
    tools: [],
    keepsWorker: () => false,
    start: () => undefined,
    stop: async () => undefined,
  };
}
