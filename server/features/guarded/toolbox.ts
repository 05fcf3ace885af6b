// Guarded conversations: builds the parts of this folder, and connects them to the relay's events.

import type { Tool } from "../../../shared/agents/tool.ts";
import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { RelayEvent } from "../../../shared/sync/events.ts";
import type { ApproveCall } from "../../core/approvals/approve-call.ts";
import type { Grants } from "../../core/approvals/grants.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import { createCallContexts } from "./call-context.ts";
import { createCallLog } from "./call-log.ts";
import { openCatalog, watchCatalog } from "./definitions/catalog.ts";
import { createGate } from "./gate.ts";
import { createGuard } from "./guard.ts";
import { guardStateOf } from "./guard-state.ts";
import { createMcpServers } from "./mcp-servers/servers.ts";
import { type LoopPermissions, mayCall, permissionsOf } from "./permissions.ts";
import { guardedRoutes } from "./routes.ts";
import { probeSandbox } from "./sandbox-status.ts";
import { endSubagentsOf } from "./subagent.ts";
import { toolsFor } from "./tool-list.ts";

export type Toolbox = Awaited<ReturnType<typeof createToolbox>>;

interface Needs {
  home: Home;
  config: ConfigFile;
  conversations: Pick<Conversations, "parts" | "working">;
  grants: Grants;
  approveCall: ApproveCall;
  toolsChanged(): void;
}

/** How long the relay's start waits for a new MCP server. A slower one's tools are offered once it answers. */
const DISCOVERY_TIMEOUT_MS = 5000;

/** Refuses if a tool or loop file is invalid. */
export async function createToolbox(needs: Needs) {
  const { home, conversations, grants, approveCall } = needs;
  const { parts } = conversations;
  const { store, events, providers } = parts;
  const config = needs.config.current;
  const catalog = openCatalog(home);
  if (catalog.problems().length > 0) throw new Refusal("invalid_input", catalog.problems().join("\n"));

  let probe: Promise<SandboxStatus> | undefined;
  function sandbox(): Promise<SandboxStatus> {
    probe ??= probeSandbox(config().sandbox);
    return probe;
  }

  function announce(): void {
    events.announce({ type: "changed", topic: "tools" });
    needs.toolsChanged();
  }

  function pagerFor(id: string): string | undefined {
    const tools = catalog.tools().flatMap(({ value }) => value ?? []);
    const pager = tools.find(({ handler }) => handler.type === "builtin" && handler.name === "readOutput");
    return pager && mayCall(permissionsFor(id), pager.name) ? pager.name : undefined;
  }

  const permissionsFor = (id: string): LoopPermissions => permissionsOf({ parts, catalog, config }, id);
  const callLog = createCallLog(store, events);
  const callContexts = createCallContexts({ home, store, catalog, sandbox });
  const servers = createMcpServers(store, () => config().mcpServers, announce);
  const gate = createGate({
    callLog,
    grants,
    approveCall,
    pagerFor,
    permissionsOf: permissionsFor,
    openContext: callContexts.open,
    guardStateOf: (id) => guardStateOf(store, id),
    isStopping: (id) => Boolean(parts.turns.running(id)?.stop_by),
  });

  function follow(event: RelayEvent): void {
    if (event.type === "conversation" && event.conversation.turn?.stopping) gate.abort(event.conversation.id);
    if (event.type === "turn_ended" && parts.table.find(event.conversationId)?.guarded) {
      gate.abort(event.conversationId);
      callLog.closeCards(event.conversationId);
      endSubagentsOf(parts, event.conversationId);
    }
    if (event.type === "conversation_archived" || event.type === "conversation_deleted") {
      gate.abort(event.conversationId);
      endSubagentsOf(parts, event.conversationId);
    }
  }

  function reportProblems(problems: string[]): void {
    const guarded = conversations.working().filter((conversation) => conversation.guarded);
    for (const problem of problems) {
      const text = `Disabled until it is mended: ${problem}`;
      log(text);
      for (const { id } of guarded) store.commit(() => parts.transcript.notice(id, "warning", text));
    }
    announce();
  }

  callLog.recover();
  callContexts.recover();
  const hasServers = Object.keys(config().mcpServers).length > 0;
  if (hasServers) await Promise.race([servers.discover(), Bun.sleep(DISCOVERY_TIMEOUT_MS)]);
  const unwatch = watchCatalog(catalog, reportProblems);
  const unlisten = events.listen(({ relay }) => {
    for (const { event } of relay) follow(event);
  });
  const toolListNeeds = {
    parts,
    catalog,
    gate,
    servers,
    callLog,
    approveCall,
    permissionsOf: permissionsFor,
  };

  return {
    routes: guardedRoutes({ catalog, servers, callLog, providers, sandbox }),
    guard: createGuard(catalog, servers, providers.label),
    /** What a guarded conversation is offered, given the tools that every agent gets. */
    toolsFor: (id: string, common: Tool[]): Tool[] => toolsFor(toolListNeeds, id, common),
    async stop(): Promise<void> {
      unwatch();
      unlisten();
      gate.close();
      await servers.close();
    },
  };
}
