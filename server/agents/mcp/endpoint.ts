import { CALL_ID_KEY, DELIVERED_METHOD, type Tool, type ToolResult } from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { log } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { readJson } from "../../platform/http/input.ts";
import { type Route, rawRoute, type Visit } from "../../platform/http/route.ts";
import type { Store } from "../../platform/store/store.ts";
import { createCalls } from "./calls.ts";
import { isFrame, type RpcFrame, SESSION_HEADER, sessionIdFor } from "./rpc.ts";
import { createToolNews } from "./tool-news.ts";

/** Gemini hides any MCP tool named `ask_user`. */
const GEMINI_NAMES = new Map([["ask_user", "ask_user_question"]]);

export interface McpOptions {
  store: Store;
  /** What an agent is offered now. An agent started elsewhere lists them before it has a conversation. */
  toolsFor(conversationId: string | undefined): Tool[];
  withdraw(requestId: string): void;
}

export interface Mcp {
  routes: Route[];
  /** Tells the agents whose tools are no longer those that they listed. */
  toolsChanged(): void;
  /** The agent has the result of this call. */
  delivered(conversationId: string, callId: string): void;
}

/** `/mcp`: every agent tool, over streamable HTTP. */
export function createMcp({ store, toolsFor, withdraw }: McpOptions): Mcp {
  const findTool = (conversationId: string, name: string): Tool | undefined =>
    toolsFor(conversationId).find((tool) => tool.name === name || GEMINI_NAMES.get(tool.name) === name);
  const calls = createCalls({ store, findTool, withdraw });
  /** Running calls by their client and request id, which is how a client with no bridge cancels one. */
  const running = new Map<string, { callId: string; abort: AbortController }>();

  const news = createToolNews();

  function offeredTo({ caller }: Visit<"agent">): Tool[] {
    const conversationId = caller.role === "agent" ? caller.conversationId : undefined;
    return toolsFor(conversationId).filter((tool) => tool.offered?.() ?? true);
  }

  function keyOf({ caller, request }: Visit<"agent">, requestId: unknown): string {
    return JSON.stringify([caller, request.headers.get(SESSION_HEADER), requestId]);
  }

  async function callTool(
    visit: Visit<"agent">,
    frame: RpcFrame,
    name: string,
    input: unknown,
  ): Promise<ToolResult> {
    const { caller, request } = visit;
    const key = keyOf(visit, frame.id);
    const abort = new AbortController();
    const signal = AbortSignal.any([request.signal, abort.signal]);
    try {
      if (caller.role !== "agent") throw new Refusal("forbidden", "Calling a tool takes an agent token.");
      const { conversationId } = caller;
      const tool = findTool(conversationId, name);
      if (!tool) {
        const names = offeredTo(visit).map((each) => each.name);
        throw new Refusal("not_found", `There is no tool named ${name}. Use one of: ${names.join(", ")}.`);
      }
      const call = { conversationId, tool, input, bridgeCallId: bridgeCallId(frame), signal };
      const callId = calls.admit(call);
      running.set(key, { callId, abort });
      const result = await calls.run(callId, call);
      if (!call.bridgeCallId && !signal.aborted) calls.delivered(conversationId, callId);
      return result;
    } catch (error) {
      if (error instanceof Refusal) return { text: error.message, isError: true };
      if (signal.aborted) return { text: "The call was cancelled.", isError: true };
      log(`The tool ${name} failed`, error);
      const text = explainStorageFault(error) ?? "Beckon could not do that; its log says why. Try again.";
      return { text, isError: true };
    } finally {
      running.delete(key);
    }
  }

  /** Notifications are about calls of other HTTP requests, of which the SDK's server knows nothing. */
  function notice(visit: Visit<"agent">, frame: RpcFrame): void {
    if (visit.caller.role !== "agent") return;
    const call = running.get(keyOf(visit, frame.params?.requestId));
    const callId = bridgeCallId(frame) ?? call?.callId;
    if (!callId) return;
    if (frame.method === DELIVERED_METHOD) calls.delivered(visit.caller.conversationId, callId);
    if (frame.method === "notifications/cancelled") {
      calls.cancel(visit.caller.conversationId, callId);
      call?.abort.abort();
    }
  }

  async function post(visit: Visit<"agent">): Promise<Response> {
    const { request } = visit;
    const frame = await readJson(request);
    if (!isFrame(frame)) throw new Refusal("invalid_input", "Send one JSON-RPC 2.0 frame in each request.");
    if (frame.id === undefined) {
      notice(visit, frame);
      return new Response(null, { status: 202 });
    }
    if (frame.method === "initialize") visit.headers.set(SESSION_HEADER, sessionIdFor(frame));
    const isGemini = /\..*gemini/i.test(request.headers.get(SESSION_HEADER) ?? "");
    const { answerWithSdk } = await import("./sdk.ts");
    return answerWithSdk({
      request,
      body: frame,
      listTools: () =>
        offeredTo(visit).map((tool) => ({
          ...tool,
          name: (isGemini && GEMINI_NAMES.get(tool.name)) || tool.name,
        })),
      callTool: (name, input) => callTool(visit, frame, name, input),
    });
  }

  const routes = [
    rawRoute("POST /mcp", "agent", post),
    rawRoute("GET /mcp", "agent", (visit) => news.stream(visit.request, () => offeredTo(visit))),
    rawRoute(
      "DELETE /mcp",
      "agent",
      () => new Response(null, { status: 405, headers: { allow: "GET, POST" } }),
    ),
  ];
  return { routes, toolsChanged: news.review, delivered: calls.delivered };
}

function bridgeCallId(frame: RpcFrame): string | undefined {
  const id = frame.params?._meta?.[CALL_ID_KEY];
  return typeof id === "string" ? id : undefined;
}
