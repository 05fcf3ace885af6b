// The harness has no tool of its own. The relay serves them all, and decides on every call.
import type { McpServer } from "@agentclientprotocol/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { JSONSchema7, ToolSet } from "ai";
import { VERSION } from "../../platform/config/version.ts";
import { RELAY_SERVER, TOOL_TIMEOUT_MS } from "../providers/driver.ts";
import { ai } from "./ai-sdk.ts";

export type RelayTools = Awaited<ReturnType<typeof connectRelay>>;

export async function connectRelay(servers: McpServer[]) {
  const server = servers.find(({ name }) => name === RELAY_SERVER);
  if (!server || !("url" in server)) throw new Error("It was given no tools. Start it through Beckon.");
  const headers = Object.fromEntries(server.headers.map(({ name, value }) => [name, value]));
  const client = new Client({ name: "beckon-harness", version: VERSION });
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers } }));
  let described: Awaited<ReturnType<Client["listTools"]>>["tools"] | undefined;

  return {
    /** Asks the relay each time, so that an edited tool file takes effect at the next step. */
    async list(signal: AbortSignal): Promise<{ tools: ToolSet; described: unknown }> {
      try {
        described = (await client.listTools(undefined, { signal: AbortSignal.any([signal]) })).tools;
      } catch (error) {
        // The relay may be restarting. The turn can go on, because the bridge holds tool calls until it is
        // back.
        if (!described || signal.aborted) throw error;
        console.error("Going on with the tools that were listed before:", error);
      }
      const entries = described.map(({ name, description, inputSchema }) => [
        name,
        ai.tool({ description, inputSchema: ai.jsonSchema(inputSchema as JSONSchema7) }),
      ]);
      return { tools: Object.fromEntries(entries), described };
    },
    async call(
      name: string,
      input: unknown,
      signal: AbortSignal,
    ): Promise<{ text: string; isError: boolean }> {
      const request = { name, arguments: input as Record<string, unknown> };
      // The SDK never removes its abort listener, so each request gets its own signal to avoid a leak.
      const options = { signal: AbortSignal.any([signal]), timeout: TOOL_TIMEOUT_MS };
      const { content, isError = false } = CallToolResultSchema.parse(
        await client.callTool(request, undefined, options),
      );
      return { text: content.map((part) => (part.type === "text" ? part.text : "")).join("\n"), isError };
    },
  };
}
