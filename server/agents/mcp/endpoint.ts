import * as z from "zod";
import { CALL_ID_KEY, DELIVERED_METHOD, type Tool, type ToolResult } from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { log } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { type Caller, createRoutes } from "../../platform/http/routes.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { createCalls } from "./calls.ts";
import { answerBridge, describeResult, describeTool } from "./exchange.ts";
import { BRIDGE_HEADER, isFrame, type RpcFrame, SESSION_HEADER, sessionIdFor } from "./rpc.ts";
import { createToolChanges } from "./tool-changes.ts";

/** Gemini hides any MCP tool named `ask_user`. */
const GEMINI_NAMES = new Map([["ask_user", "ask_user_question"]]);

const frameSchema = z.custom<RpcFrame>(isFrame, "Send one JSON-RPC 2.0 frame in each request.");

interface McpRequest {
  caller: Caller;
  request: Request;
}

interface McpOptions {
  store: Store;
  events: EventLog;
  /** Applied to every tool that is offered. */
  wrap(tool: Tool): Tool;
  withdraw(requestId: string): void;
}

type ToolFilter = (conversationId: string, tools: Tool[]) => Tool[];

export type Mcp = ReturnType<typeof createMcp>;

/** `/mcp`: every agent tool, over streamable HTTP. */
export function createMcp({ store, events, wrap, withdraw }: McpOptions) {
  const tools: Tool[] = [];
  const filters: ToolFilter[] = [];

  /** An agent that was started elsewhere lists its tools before it has a conversation. */
  function toolsFor(conversationId: string | undefined): Tool[] {
    const own = conversationId
      ? filters.reduce((offered, filter) => filter(conversationId, offered), tools)
      : tools;
    return own.map(wrap);
  }

  const findTool = (conversationId: string, name: string): Tool | undefined =>
    toolsFor(conversationId).find((tool) => tool.name === name || GEMINI_NAMES.get(tool.name) === name);
  const calls = createCalls({ store, findTool, withdraw });
  /** Running calls by their client and request id, which is how a client with no bridge cancels one. */
  const running = new Map<string, { callId: string; abort: AbortController }>();

  const toolChanges = createToolChanges();

  function offeredTo({ caller }: McpRequest): Tool[] {
    const conversationId = caller.role === "agent" ? caller.conversationId : undefined;
    return toolsFor(conversationId).filter((tool) => tool.offered?.() ?? true);
  }

  function keyOf({ caller, request }: McpRequest, requestId: unknown): string {
    return JSON.stringify([caller, request.headers.get(SESSION_HEADER), requestId]);
  }

  async function callTool(
    incoming: McpRequest,
    frame: RpcFrame,
    name: string,
    input: unknown,
  ): Promise<ToolResult> {
    const { caller, request } = incoming;
    const key = keyOf(incoming, frame.id);
    const abort = new AbortController();
    const signal = AbortSignal.any([request.signal, abort.signal]);
    try {
      if (caller.role !== "agent" || !caller.conversationId)
        throw new Refusal("forbidden", "Calling a tool takes an agent token.");
      const { conversationId } = caller;
      const tool = findTool(conversationId, name);
      if (!tool) {
        const names = offeredTo(incoming).map((each) => each.name);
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

  /**
   * A notification refers to a call made in another HTTP request. An exchange lasts for one request
   * only, so notifications are handled here.
   */
  function handleNotification(incoming: McpRequest, frame: RpcFrame): void {
    if (incoming.caller.role !== "agent") return;
    const call = running.get(keyOf(incoming, frame.params?.requestId));
    const callId = bridgeCallId(frame) ?? call?.callId;
    if (!callId) return;
    if (frame.method === DELIVERED_METHOD) calls.delivered(incoming.caller.conversationId, callId);
    if (frame.method === "notifications/cancelled") {
      calls.cancel(incoming.caller.conversationId, callId);
      call?.abort.abort();
    }
  }

  async function post(incoming: McpRequest, frame: RpcFrame): Promise<Response> {
    const { request } = incoming;
    if (frame.id === undefined) {
      handleNotification(incoming, frame);
      return new Response(null, { status: 202 });
    }
    const isGemini = /\..*gemini/i.test(request.headers.get(SESSION_HEADER) ?? "");
    const named = (tool: Tool): Tool => ({
      ...tool,
      name: (isGemini && GEMINI_NAMES.get(tool.name)) || tool.name,
    });
    const answer = request.headers.has(BRIDGE_HEADER)
      ? answerBridge
      : (await import("./sdk.ts")).answerWithSdk;
    return answer({
      request,
      frame,
      listTools: () => ({ tools: offeredTo(incoming).map(named).map(describeTool) }),
      callTool: async (name, input) => describeResult(await callTool(incoming, frame, name, input)),
    });
  }

  const routes = createRoutes("MCP")
    .post(
      "/mcp",
      ({ caller, request, body, set }) => {
        if (body.method === "initialize") set.headers[SESSION_HEADER] = sessionIdFor(body);
        return post({ caller, request }, body);
      },
      {
        access: "agent",
        body: frameSchema,
        summary: "Takes one JSON-RPC frame for the [agent tools](agent-tools.md).",
      },
    )
    .get("/mcp", ({ caller, request }) => toolChanges.stream(request, () => offeredTo({ caller, request })), {
      access: "agent",
      summary: "A stream that says when the list of tools has changed.",
    })
    .delete("/mcp", () => new Response(null, { status: 405, headers: { allow: "GET, POST" } }), {
      access: "agent",
      summary: "405, as there is no session to end.",
    });
  events.listen(({ relay }) => {
    const mayChangeTools = relay.some(
      ({ event }) => event.type === "changed" && ["settings", "peers", "tools"].includes(event.topic),
    );
    if (mayChangeTools) toolChanges.notifyIfChanged();
  });

  return {
    routes,
    /** Offers a tool to every agent. */
    offer: (tool: Tool): void => void tools.push(tool),
    /** Lets a feature replace what a conversation is offered. */
    filter: (filter: ToolFilter): void => void filters.push(filter),
    /** The agent has the result of this call. */
    delivered: calls.delivered,
  };
}

function bridgeCallId(frame: RpcFrame): string | undefined {
  const id = frame.params?._meta?.[CALL_ID_KEY];
  return typeof id === "string" ? id : undefined;
}
