import * as z from "zod";
import type { SandboxStatus } from "../../../shared/features/guarded.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import { pageSize } from "../../platform/http/input.ts";
import { type Route, route } from "../../platform/http/route.ts";
import type { CallLog } from "./call-log.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { ALWAYS_GUARDED, whyUnguardable } from "./guard.ts";
import type { McpServers } from "./mcp-servers/servers.ts";
import { loopStatuses, serverToolStatuses, toolStatuses } from "./statuses.ts";

interface Needs {
  catalog: Catalog;
  servers: McpServers;
  callLog: CallLog;
  providers: Pick<Providers, "ids" | "label">;
  sandbox(): Promise<SandboxStatus>;
}

const callsQuery = z.object({
  conversationId: z.string().optional(),
  limit: pageSize(50, 500),
  before: z.coerce.number().int().optional(),
});

export function toolboxRoutes({ catalog, servers, callLog, providers, sandbox: probed }: Needs): Route[] {
  return [
    route("GET /api/tools", {
      access: "owner",
      async handle() {
        const sandbox = await probed();
        const tools = [...toolStatuses(catalog, sandbox), ...serverToolStatuses(catalog, servers)];
        return { sandbox, tools, loops: loopStatuses(catalog) };
      },
    }),
    route("GET /api/loops", {
      access: "owner",
      handle() {
        const reasons = providers.ids().map((id) => [id, whyUnguardable(id, providers.label(id))]);
        const unguardable = Object.fromEntries(reasons.filter(([, reason]) => reason));
        return { loops: loopStatuses(catalog), alwaysGuarded: ALWAYS_GUARDED, unguardable };
      },
    }),
    route("GET /api/tools/calls", {
      access: "owner",
      query: callsQuery,
      handle: ({ query }) => callLog.page(query),
    }),
    route("POST /api/tools/:name/trust", {
      access: "owner",
      handle({ params }) {
        servers.trust(params.name);
        return { ok: true as const };
      },
    }),
  ];
}
