// Answers an MCP client that comes to `/mcp` with no bridge. The SDK is large, so this file loads at the first such request.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { log } from "../../platform/config/log.ts";
import { VERSION } from "../../platform/config/version.ts";
import type { Exchange } from "./exchange.ts";
import { CAPABILITIES, PROGRESS_INTERVAL_MS, SERVER_NAME } from "./rpc.ts";

/** Shared, because making one is most of the cost of a server. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Answers one HTTP request, with a server of its own. */
export async function answerWithSdk({ request, frame, listTools, callTool }: Exchange): Promise<Response> {
  const server = new Server(
    { name: SERVER_NAME, version: VERSION },
    { capabilities: CAPABILITIES, jsonSchemaValidator },
  );
  server.setRequestHandler(ListToolsRequestSchema, listTools);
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
    const result = await callTool(params.name, params.arguments ?? {});
    clearInterval(keepAlive);
    return result;
  });

  const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  request.signal.addEventListener("abort", () => void server.close(), { once: true });
  return transport.handleRequest(request, { parsedBody: frame });
}
