// The parts of JSON-RPC and MCP that a bridge needs. It does not import the SDK, to keep workers small.

export type RpcId = string | number;

export interface RpcFrame {
  jsonrpc: "2.0";
  id?: RpcId | null;
  method?: string;
  params?: {
    _meta?: Record<string, unknown>;
    [name: string]: unknown;
  };
  result?: unknown;
  error?: { code: number; message: string };
}

export const PARSE_ERROR = -32700;
export const METHOD_NOT_FOUND = -32601;
export const INTERNAL_ERROR = -32603;

export const SERVER_NAME = "relay";
export const SESSION_HEADER = "mcp-session-id";
/** Marks the requests of a bridge. */
export const BRIDGE_HEADER = "beckon-bridge";
export const PROGRESS_INTERVAL_MS = 10_000;
export const CAPABILITIES = { tools: { listChanged: true } };
export const TOOLS_CHANGED: RpcFrame = { jsonrpc: "2.0", method: "notifications/tools/list_changed" };

export function isFrame(value: unknown): value is RpcFrame {
  return typeof value === "object" && value !== null && "jsonrpc" in value && value.jsonrpc === "2.0";
}

/** Undefined when the text is not one JSON-RPC frame. */
export function parseFrame(text: string): RpcFrame | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFrame(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function errorFrame(id: RpcId | null, code: number, message: string): RpcFrame {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

/**
 * The session id for the client that sent this `initialize`. The relay keeps no sessions, so that a
 * restart ends none: the id only tells clients apart, and carries the client's name.
 */
export function sessionIdFor(initialize: RpcFrame): string {
  const client = initialize.params?.clientInfo;
  const name = typeof client === "object" && client !== null && "name" in client ? String(client.name) : "";
  return `${crypto.randomUUID()}.${name.replace(/[^\w-]/g, "").slice(0, 40)}`;
}
