// Guarded conversations: builds the parts of this folder, and registers them with the core.

import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Mcp } from "../../agents/mcp/endpoint.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import type { Approvals } from "../../core/approvals/approvals.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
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
import { createSubagents } from "./subagent.ts";

interface GuardedOptions {
  home: Home;
  config: ConfigFile;
  store: Store;
  events: EventLog;
  providers: Providers;
  conversations: Conversations;
  approvals: Approvals;
  mcp: Pick<Mcp, "filter">;
}

/** How long the relay's start waits for a new MCP server. A slower one's tools are offered once it answers. */
const DISCOVERY_TIMEOUT_MS = 5000;

/** Refuses if a tool or loop file is invalid. */
export async function createGuarded(options: GuardedOptions) {
  const { home, store, events, providers, conversations, approvals, mcp } = options;
  const config = options.config.current;
  const catalog = openCatalog(home);
  if (catalog.problems().length > 0) throw new Refusal("invalid_input", catalog.problems().join("\n"));

  let probe: SandboxStatus | undefined;
  function sandbox(): SandboxStatus {
    probe ??= probeSandbox(config().sandbox);
    return probe;
  }

  function announce(): void {
    events.announce({ type: "changed", topic: "tools" });
  }

  function pagerFor(id: string): string | undefined {
    const tools = catalog.tools().flatMap(({ value }) => value ?? []);
    const pager = tools.find(({ handler }) => handler.type === "builtin" && handler.name === "readOutput");
    return pager && mayCall(permissionsFor(id), pager.name) ? pager.name : undefined;
  }

  const permissionsFor = (id: string): LoopPermissions =>
    permissionsOf({ store, conversations, catalog, config }, id);
  const callLog = createCallLog(store, events);
  const callContexts = createCallContexts({ home, store, catalog, sandbox });
  const servers = createMcpServers(store, () => config().mcpServers, announce);
  const gate = createGate({
    callLog,
    approvals,
    pagerFor,
    permissionsOf: permissionsFor,
    openContext: callContexts.open,
    guardStateOf: (id) => guardStateOf(store, id),
    isStopping: conversations.read.isStopping,
  });

  const guard = createGuard(catalog, servers, providers.label);
  const subagents = createSubagents({ ...options, guard });

  function endWork(conversationId: string): void {
    gate.abort(conversationId);
    subagents.endAllOf(conversationId);
  }

  function reportProblems(problems: string[]): void {
    const guarded = conversations.read.active().filter(({ guarded, turn }) => guarded && turn);
    for (const problem of problems) {
      const text = `Disabled until it is mended: ${problem}`;
      log(text);
      for (const { id } of guarded) conversations.notice(id, "warning", text);
    }
    announce();
  }

  callLog.recover();
  callContexts.recover();
  const hasServers = Object.keys(config().mcpServers).length > 0;
  if (hasServers) await Promise.race([servers.discover(), Bun.sleep(DISCOVERY_TIMEOUT_MS)]);
  const unwatch = watchCatalog(catalog, reportProblems);
  const unlisten = events.listen(({ relay }) => {
    for (const { event } of relay) {
      if (event.type === "conversation" && event.conversation.turn?.stopping)
        gate.abort(event.conversation.id);
    }
  });

  conversations.setGuard(guard);
  conversations.on.archived(endWork);
  conversations.on.deleted(endWork);
  conversations.on.afterTurn({
    appliesTo: ({ guarded }) => guarded,
    run({ conversationId }) {
      endWork(conversationId);
      callLog.closeCards(conversationId);
    },
  });
  const sources = { subagents, catalog, gate, servers, callLog, approvals, permissionsOf: permissionsFor };
  mcp.filter((id, common) => {
    if (!conversations.read.isGuarded(id)) return common;
    // The tools load for the first guarded conversation, so that other relays never pay their memory.
    const { toolsFor }: typeof import("./tool-list.ts") = require("./tool-list.ts");
    return toolsFor(sources, id, common);
  });

  return {
    routes: guardedRoutes({ catalog, servers, callLog, providers, sandbox }),
    async stop(): Promise<void> {
      unwatch();
      unlisten();
      gate.close();
      await servers.close();
    },
  };
}
