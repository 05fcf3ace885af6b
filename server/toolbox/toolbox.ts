import { Refusal } from "../../shared/errors.ts";
import type { Tool } from "../../shared/tool.ts";
import type { Needs as ConversationNeeds } from "../conversations/parts.ts";
import type { Route } from "../http/route.ts";

export interface Toolbox {
  routes: Route[];
  guard: ConversationNeeds["guard"];
  /** What a guarded conversation is offered, given the tools that every agent gets. */
  toolsFor(conversationId: string, common: Tool[]): Tool[];
  stop(): Promise<void>;
}

export async function createToolbox(_needs: object): Promise<Toolbox> {
  return {
    routes: [],
    guard: {
      loopFor({ guarded, loop }) {
        if (guarded || loop) throw new Refusal("invalid_input", "This version has no guarded conversations.");
        return undefined;
      },
      confine: (launch) => launch,
    },
    toolsFor: (_conversationId, common) => common,
    stop: async () => undefined,
  };
}
