// One request to `/mcp`, and Beckon's tools in MCP's shapes.
import type { CallToolResult, Tool as ListedTool, ListToolsResult } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import type { Tool, ToolResult } from "../../../shared/agents/tool.ts";
import type { RpcFrame } from "./rpc.ts";

export interface Exchange {
  request: Request;
  frame: RpcFrame;
  listTools(): ListToolsResult;
  /** Never rejects. */
  callTool(name: string, input: unknown): Promise<CallToolResult>;
}

export function describeTool({ name, description, input }: Tool): ListedTool {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: "input" });
  return {
    name,
    description,
    inputSchema: schema as ListedTool["inputSchema"],
    // Claude otherwise hides a tool until the model searches for it.
    _meta: { "anthropic/alwaysLoad": true },
  };
}

export function describeResult({ text, structured, isError }: ToolResult): CallToolResult {
  return { content: [{ type: "text", text }], structuredContent: structured, isError };
}

/**
 * A bridge speaks the rest of the protocol to its agent itself, and only lists and calls tools here. That needs no SDK,
 * which would add a third to the relay's memory.
 */
export async function answerBridge({ frame, listTools, callTool }: Exchange): Promise<Response> {
  const { id, method, params } = frame;
  const result =
    method === "tools/list" ? listTools() : await callTool(String(params?.name), params?.arguments ?? {});
  const event = `data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`;
  return new Response(event, { headers: { "content-type": "text/event-stream" } });
}
