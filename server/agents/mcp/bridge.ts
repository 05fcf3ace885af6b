// The two ways in which a worker gives its agent Beckon's tools.
import { timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { limits } from "../../../shared/http/limits.ts";
import { OWN_HEADER } from "../../../shared/http/own-header.ts";
import { PACKAGE_ROOT } from "../../platform/config/version.ts";
import { bunCommand } from "../../platform/processes/bun-command.ts";
import { waitOutShutdown } from "../worker/shutdown.ts";
import { createBridge, type Reply } from "./bridge-core.ts";
import {
  errorFrame,
  PARSE_ERROR,
  PROGRESS_INTERVAL_MS,
  parseFrame,
  type RpcFrame,
  type RpcId,
} from "./rpc.ts";

export interface BridgeTarget {
  controlSocket: string;
  token: string;
}

/** Streamable HTTP on a loopback port of its own. */
export function serveBridgeOverHttp(target: BridgeTarget, onDelivering: (callId: string) => void) {
  const bridge = createBridge({ ...target, onDelivering, beforeCancelling: waitOutShutdown });
  const authorization = `Bearer ${target.token}`;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    maxRequestBodySize: limits.bodyBytes,
    async fetch(request) {
      if (!sameSecret(request.headers.get("authorization") ?? "", authorization)) {
        return new Response(null, { status: 401, headers: { [OWN_HEADER]: "worker" } });
      }
      if (request.method === "GET") return eventStream(bridge.follow);
      if (request.method !== "POST")
        return new Response(null, { status: 405, headers: { allow: "GET, POST" } });
      const frame = parseFrame(await request.text());
      if (!frame)
        return Response.json(errorFrame(null, PARSE_ERROR, "Send one JSON-RPC frame."), { status: 400 });
      if (frame.method && frame.id != null)
        return eventStream((write, hungUp) => bridge.receive(frame, write, hungUp), frame.id);
      void bridge.receive(frame, () => undefined);
      return new Response(null, { status: 202 });
    },
  });
  return {
    url: `http://127.0.0.1:${server.port}/mcp`,
    headers: { Authorization: authorization },
    /** Passes nothing more on to the relay. */
    stop: bridge.stop,
  };
}

/** The program that an agent starts when it takes MCP servers only over stdio. */
export function stdioBridge(target: BridgeTarget): { command: string[]; env: Record<string, string> } {
  const program = join(PACKAGE_ROOT, "server", "agents", "mcp", "stdio-main.ts");
  return {
    command: bunCommand("--smol", program),
    env: { BECKON_CONTROL_SOCKET: target.controlSocket, BECKON_AGENT_TOKEN: target.token },
  };
}

/**
 * Streams what `work` writes, until it is done or has answered `requestId`. A disconnect does not cancel the
 * call, because the agent may be dying in a reboot and its question must stay open.
 */
function eventStream(
  work: (write: Reply, hungUp: AbortSignal) => Promise<void>,
  requestId?: RpcId,
): Response {
  const over = new AbortController();
  const body = new ReadableStream<string>({
    start(stream) {
      // Writing an SSE comment flushes the response headers. Agents time out quickly if those are late.
      const beat = (): void => stream.enqueue(": waiting\n\n");
      beat();
      const heartbeat = setInterval(beat, PROGRESS_INTERVAL_MS);
      over.signal.addEventListener("abort", () => clearInterval(heartbeat));
      const end = (): void => {
        if (!over.signal.aborted) stream.close();
        over.abort();
      };
      const write = (frame: RpcFrame): void => {
        if (over.signal.aborted) throw new Error("The agent hung up");
        stream.enqueue(`event: message\ndata: ${JSON.stringify(frame)}\n\n`);
        if (requestId !== undefined && frame.id === requestId) end();
      };
      void work(write, over.signal).then(end);
    },
    cancel: () => over.abort(),
  });
  return new Response(body, {
    headers: { "content-type": "text/event-stream", "cache-control": "no-store" },
  });
}

function sameSecret(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
