// What one guarded conversation may do at this moment.

import { Refusal } from "../../../shared/http/errors.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Config } from "../../platform/config/schema.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { type Loop, whitelists } from "./definitions/loop-file.ts";
import { snakeCase } from "./definitions/tool-file.ts";
import { guardStateOf } from "./guard-state.ts";
import type { Overrides } from "./policy.ts";

export interface LoopPermissions {
  root: string;
  /** The conversation's loop, and for a sub-agent also its caller's. A call must be allowed by each. */
  loops: (Loop & { overrides: Overrides })[];
  planning: boolean;
  isSubagent: boolean;
}

export interface PermissionSources {
  store: Store;
  conversations: Pick<Conversations, "get">;
  catalog: Catalog;
  config(): Config;
}

/** Refuses if a loop is missing or invalid. */
export function permissionsOf(
  { store, conversations, catalog, config }: PermissionSources,
  conversationId: string,
): LoopPermissions {
  const conversation = conversations.get(conversationId);
  const caller = guardStateOf(store, conversationId).get("caller");
  const names = [conversation.loop ?? "", ...(caller ? [caller.loop] : [])];
  const overridesOf = (name: string): Overrides =>
    Object.entries(config().loops).find(([key]) => snakeCase(key) === snakeCase(name))?.[1].approvals ?? {};
  const mode = conversation.turn?.mode ?? conversation.mode;
  return {
    root: conversation.cwd,
    loops: names.map((name) => ({ ...catalog.loop(name), overrides: overridesOf(name) })),
    planning: mode === "plan" || caller?.planning === true,
    isSubagent: caller !== undefined,
  };
}

export function mayCall({ loops }: LoopPermissions, tool: string): boolean {
  return loops.every((loop) => whitelists(loop, tool));
}

export function notWhitelisted({ loops }: LoopPermissions, tool: string): Refusal {
  const name = loops.find((loop) => !whitelists(loop, tool))?.name;
  const remedy = "Use the tools on offer, or ask the owner to switch loops.";
  return new Refusal("forbidden", `The loop ${name} does not allow ${tool}. ${remedy}`);
}
