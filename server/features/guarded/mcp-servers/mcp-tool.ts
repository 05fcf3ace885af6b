import * as z from "zod";
import type { Tool } from "../../../../shared/agents/tool.ts";
import type { Gate } from "../gate.ts";
import { mayCall, notWhitelisted } from "../rights.ts";
import type { McpServers, McpTool } from "./servers.ts";

/** Passes calls on to a server, which checks their input itself. */
export function mcpTool(known: McpTool, servers: McpServers, gate: Gate): Tool<Record<string, unknown>> {
  const { name, server, listed } = known;
  const { $schema, $id, id, ...shown } = listed.inputSchema;
  return {
    name,
    description: listed.description ?? `The tool ${listed.name} of ${server}.`,
    input: z.looseObject({}).meta(shown),
    onCancelled: (_, { callId }) => gate.abort(callId),
    run: (input, context) =>
      gate.call(name, context, async (rights) => {
        if (!mayCall(rights, name)) throw notWhitelisted(rights, name);
        const tool = await servers.current(known);
        return {
          name,
          hash: tool.hash,
          trustedOn: tool.isTrusted ? server : undefined,
          prepare: async ({ signal }) => ({
            summary: `${listed.name} ${JSON.stringify(input)}`,
            question: `Call ${listed.name} on ${server}?`,
            detail: `${listed.name} ${JSON.stringify(input, undefined, 2)}`,
            detailFormat: "text",
            touches: ["mcp"],
            enforcement: "declared",
            run: () => servers.call(tool, input, signal),
          }),
        };
      }),
  };
}
