import * as z from "zod";
import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import { pageSize } from "../../platform/http/input.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { CallLog } from "./call-log.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { ALWAYS_GUARDED, whyUnguardable } from "./guard.ts";
import type { McpServers } from "./mcp-servers/servers.ts";
import { loopStatuses, serverToolStatuses, toolStatuses } from "./statuses.ts";

interface Options {
  catalog: Catalog;
  servers: McpServers;
  callLog: CallLog;
  providers: Pick<Providers, "ids" | "label">;
  sandbox(): SandboxStatus;
}

const callsQuery = z.object({
  conversationId: z.string().optional(),
  limit: pageSize(500),
  before: z.coerce.number().int().optional(),
});

export function guardedRoutes({ catalog, servers, callLog, providers, sandbox: probed }: Options) {
  return createRoutes("Guarded tools")
    .get(
      "/api/tools",
      async () => {
        const sandbox = await probed();
        const tools = [...toolStatuses(catalog, sandbox), ...serverToolStatuses(catalog, servers)];
        return { sandbox, tools, loops: loopStatuses(catalog) };
      },
      { access: "owner", summary: "`{sandbox, tools, loops}`." },
    )
    .get(
      "/api/loops",
      () => {
        const reasons = providers.ids().map((id) => [id, whyUnguardable(id, providers.label(id))]);
        const unguardable = Object.fromEntries(reasons.filter(([, reason]) => reason));
        return { loops: loopStatuses(catalog), alwaysGuarded: ALWAYS_GUARDED, unguardable };
      },
      {
        access: "owner",
        summary:
          "`{loops, alwaysGuarded, unguardable}`. The last says, by provider, why its agent cannot be guarded.",
      },
    )
    .get("/api/tools/calls", ({ query }) => callLog.page({ limit: 50, ...query }), {
      access: "owner",
      query: callsQuery,
      summary:
        "`{calls, more}`: the call log, newest first. 50 unless `limit` says. `before` is a call's `number`.",
    })
    .post(
      "/api/tools/:name/trust",
      ({ params }) => {
        servers.trust(params.name);
        return { ok: true as const };
      },
      { access: "owner", summary: "Lets grants cover an MCP tool as it is now." },
    );
}
