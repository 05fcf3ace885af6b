// An agent started elsewhere: the MCP SDK's own client, on `/mcp`.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { TestRelay } from "./relay.ts";

export interface CallResult {
  content: { text: string }[];
  isError?: boolean;
  structuredContent?: {
    answers?: { question: string; answer: string; values?: object }[];
    timedOut?: boolean;
    [key: string]: unknown;
  };
}

export type AgentClient = Awaited<ReturnType<typeof connectMcp>>;

/** Makes an attached conversation with this title. */
export async function connectAgent(relay: TestRelay, title = "Terminal agent"): Promise<AgentClient> {
  return connectMcp(
    httpTransport(`${relay.url}/mcp`, { authorization: `Bearer ${await relay.createToken("agent", title)}` }),
  );
}

export function httpTransport(url: string, headers: Record<string, string>): Transport {
  return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers, keepalive: false } });
}

export async function connectMcp(transport: Transport, name = "test-agent") {
  const client = new Client({ name, version: "1" });
  await client.connect(transport);

  /** A test may leave a call waiting; its failure at the end then counts only if it is awaited. */
  function call(tool: string, input: Record<string, unknown>, signal?: AbortSignal): Promise<CallResult> {
    const result = client.callTool({ name: tool, arguments: input }, undefined, { signal, timeout: 120_000 });
    result.catch(() => undefined);
    return result as Promise<CallResult>;
  }

  const close = () => client.close();
  return {
    client,
    call,
    ask: (...questions: object[]) => call("ask_user", { questions }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
