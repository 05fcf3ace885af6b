import type { Conversation } from "../../shared/conversations.ts";
import type { Attachment } from "../../shared/files.ts";
import type { Item } from "../../shared/items.ts";
import type { Home } from "../config/home.ts";
import type { Route } from "../http/route.ts";
import type { EventLog } from "../store/event-log.ts";
import type { Store } from "../store/store.ts";

export interface WorkspaceOptions {
  store: Store;
  events: EventLog;
  home: Home;
  conversations: {
    find(id: string): Conversation | undefined;
    item(conversationId: string, itemId: string): Item | undefined;
  };
}

export interface Workspace {
  routes: Route[];
  /** Keeps uploads for a message, inside its transaction. Throws a Refusal for an id that is not this conversation's. */
  claimAttachments(conversationId: string, ids: string[]): (Attachment & { path: string })[];
}

export function createWorkspace(_options: WorkspaceOptions): Workspace {
  return { routes: [], claimAttachments: () => [] };
}
