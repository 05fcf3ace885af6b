// Answers `/mcp` requests with the MCP SDK's server. The SDK is large, so this file loads at the first
// request.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import {
  CallToolRequestSchema,
  type Tool as ListedTool,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import * as z from "zod";
import type { Tool, ToolResult } from "../../../shared/agents/tool.ts";
import { log } from "../../platform/config/log.ts";
import { VERSION } from "../../platform/config/version.ts";
import { CAPABILITIES, PROGRESS_INTERVAL_MS, SERVER_NAME } from "./rpc.ts";

export interface Exchange {
  request: Request;
  body: unknown;
  listTools(): Tool[];
  /** Never rejects. */
  callTool(name: string, input: unknown): Promise<ToolResult>;
}

/** Shared, because making one is most of the cost of a server. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Answers one HTTP request, with a server of its own. */
export async function answerWithSdk({ request, body, listTools, callTool }: Exchange): Promise<Response> {
  const server = new Server(
    { name: SERVER_NAME, version: VERSION },
    { capabilities: CAPABILITIES, jsonSchemaValidator },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools().map(describe) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const keepAlive = setInterval(() => {
      if (progressToken === undefined) return;
      progress += 1;
      sendNotification({ method: "notifications/progress", params: { progressToken, progress } }).catch(
        (error) => log("Could not send progress to an agent", error),
      );
    }, PROGRESS_INTERVAL_MS);
    const { text, structured, isError } = await callTool(params.name, params.arguments ?? {});
    clearInterval(keepAlive);
    return { content: [{ type: "text", text }], structuredContent: structured, isError };
  });

  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  request.signal.addEventListener("abort", () => void server.close(), { once: true });
  return transport.handleRequest(request, { parsedBody: body });
}

function describe({ name, description, input }: Tool): ListedTool {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
  return {
    name,
    description,
    inputSchema: schema as ListedTool["inputSchema"],
    // Claude otherwise hides a tool until the model searches for it.
    _meta: { "anthropic/alwaysLoad": true },
  };
}
