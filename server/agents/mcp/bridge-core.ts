import { CALL_ID_KEY, DELIVERED_METHOD } from "../../../shared/agents/tool.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { causeOf } from "../../platform/causes.ts";
import { log } from "../../platform/config/log.ts";
import { VERSION } from "../../platform/config/version.ts";
import {
  CAPABILITIES,
  errorFrame,
  INTERNAL_ERROR,
  METHOD_NOT_FOUND,
  PROGRESS_INTERVAL_MS,
  type RpcFrame,
  type RpcId,
  SERVER_NAME,
  sessionIdFor,
  TOOLS_CHANGED,
} from "./rpc.ts";
import { followTools, request, sendNotification, type Upstream } from "./upstream.ts";

export interface BridgeOptions {
  controlSocket: string;
  token?: string;
  /** Makes the token at the first tool call, for an agent that has no conversation yet. */
  attach?: () => Promise<string>;
  offersNoTools?: boolean;
  /**
   * Called just before the agent gets a result. If it is left out, the bridge notifies the relay afterwards.
   */
  onDelivering?(callId: string): void;
  /**
   * Notifies the relay before the agent gets a result instead. A worker's agent needs that, because the relay gives
   * an answer that has no receipt to the next agent.
   */
  notifiesFirst?: boolean;
  /**
   * Awaited before a cancellation is passed on. Claude cancels its calls when it is terminated, but a question must
   * outlive a reboot.
   */
  beforeCancelling?(): Promise<void>;
}

/** Writes a frame to the agent, and throws if the agent is no longer there. */
export type Reply = (frame: RpcFrame) => void | Promise<void>;

export type Bridge = ReturnType<typeof createBridge>;

interface RunningCall {
  callId: string;
  content: string;
  abort: AbortController;
  hungUp?: AbortSignal;
}

const PROTOCOL_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const LIST_TIMEOUT_MS = 20_000;

/**
 * An MCP proxy between an agent and the relay. It retries calls, so the agent does not notice a relay
 * restart.
 */
export function createBridge(options: BridgeOptions) {
  const upstream: Upstream = { controlSocket: options.controlSocket, token: options.token };
  const running = new Map<unknown, RunningCall>();
  const stopped = new AbortController();
  let attaching: Promise<string> | undefined;

  async function answer(id: RpcId, frame: RpcFrame, reply: Reply, hungUp?: AbortSignal): Promise<void> {
    const succeed = (result: unknown): ReturnType<Reply> => reply({ jsonrpc: "2.0", id, result });
    switch (frame.method) {
      case "initialize":
        upstream.sessionId = sessionIdFor(frame);
        return succeed(initializeResult(frame));
      case "ping":
        return succeed({});
      case "tools/list":
        return options.offersNoTools ? succeed({ tools: [] }) : reply(await listTools(id, frame));
      case "tools/call":
        return call(id, frame, reply, hungUp);
      default:
        return reply(errorFrame(id, METHOD_NOT_FOUND, `Method not found: ${frame.method}`));
    }
  }

  async function listTools(id: RpcId, frame: RpcFrame): Promise<RpcFrame> {
    try {
      return await request(upstream, frame, AbortSignal.timeout(LIST_TIMEOUT_MS));
    } catch (error) {
      const remedy = "Check that `beckon start` is running.";
      return errorFrame(id, INTERNAL_ERROR, `Beckon did not list its tools (${causeOf(error)}). ${remedy}`);
    }
  }

  /**
   * If an agent lost its connection and repeats a call, this returns the first call's id, so the owner does
   * not get a second card.
   */
  function takeOver(content: string): string | undefined {
    const orphan = [...running.values()].find(
      (each) => each.content === content && each.hungUp?.aborted && !each.abort.signal.aborted,
    );
    orphan?.abort.abort();
    return orphan?.callId;
  }

  /**
   * The owner may have deleted the attached conversation, which revokes its token. Then a new one is
   * attached.
   */
  async function requestAttached(frame: RpcFrame, signal: AbortSignal): Promise<RpcFrame> {
    upstream.token ??= await attach();
    try {
      return await request(upstream, frame, signal);
    } catch (error) {
      if (!options.attach || !(error instanceof Refusal) || error.code !== "unauthorized") throw error;
      upstream.token = await attach();
      return await request(upstream, frame, signal);
    }
  }

  async function call(id: RpcId, frame: RpcFrame, reply: Reply, hungUp?: AbortSignal): Promise<void> {
    const content = JSON.stringify([frame.params?.name, frame.params?.arguments]);
    const callId = takeOver(content) ?? crypto.randomUUID();
    const abort = new AbortController();
    const signal = AbortSignal.any([abort.signal, stopped.signal]);
    const progress = keepAlive(frame, reply);
    running.set(id, { callId, content, abort, hungUp });
    let result: RpcFrame;
    try {
      if (options.offersNoTools) throw new Error("Use the tools of the MCP server named relay instead.");
      const named = { ...frame, params: { ...frame.params, _meta: { [CALL_ID_KEY]: callId } } };
      result = await requestAttached(named, signal);
    } catch (error) {
      if (signal.aborted) return;
      const failure = { content: [{ type: "text", text: messageOf(error) }], isError: true };
      return await reply({ jsonrpc: "2.0", id, result: failure });
    } finally {
      clearInterval(progress);
      if (running.get(id)?.abort === abort) running.delete(id);
    }
    if (!hungUp?.aborted) options.onDelivering?.(callId);
    if (options.notifiesFirst) await notify(DELIVERED_METHOD, callId);
    await reply(result);
    if (!options.onDelivering && !options.notifiesFirst) await notify(DELIVERED_METHOD, callId);
  }

  function attach(): Promise<string> | undefined {
    attaching ??= options.attach?.().finally(() => {
      attaching = undefined;
    });
    return attaching;
  }

  /** An id that is no longer running is ignored: some agents cancel calls that have succeeded. */
  async function cancel(id: unknown): Promise<void> {
    const call = running.get(id);
    if (!call) return;
    call.abort.abort();
    await options.beforeCancelling?.();
    await notify("notifications/cancelled", call.callId);
  }

  async function notify(method: string, callId: string): Promise<void> {
    const frame: RpcFrame = { jsonrpc: "2.0", method, params: { _meta: { [CALL_ID_KEY]: callId } } };
    await sendNotification(upstream, frame, stopped.signal);
  }

  return {
    /** Handles one frame from the agent, and resolves when it is done. Never rejects. */
    async receive(frame: RpcFrame, reply: Reply, hungUp?: AbortSignal): Promise<void> {
      try {
        if (frame.method === "notifications/cancelled") await cancel(frame.params?.requestId);
        else if (frame.method && frame.id != null) await answer(frame.id, frame, reply, hungUp);
      } catch (error) {
        if (!stopped.signal.aborted) log(`The bridge could not finish ${frame.method}`, messageOf(error));
      }
    },
    /** Forwards the relay's "tools changed" notifications, until `until` aborts. Never rejects. */
    async follow(reply: Reply, until: AbortSignal = stopped.signal): Promise<void> {
      if (options.offersNoTools) return;
      const signal = AbortSignal.any([until, stopped.signal]);
      try {
        await followTools(upstream, () => reply(TOOLS_CHANGED), signal);
      } catch (error) {
        if (!signal.aborted) log("The bridge no longer hears of new tools", messageOf(error));
      }
    },
    /** Cancels every running call, which closes its card. */
    async cancelAll(): Promise<void> {
      await Promise.allSettled([...running.keys()].map(cancel));
    },
    /** Stops all requests without cancelling the calls, so their cards stay open. */
    stop: (): void => stopped.abort(),
  };
}

function initializeResult(initialize: RpcFrame): object {
  const wanted = PROTOCOL_VERSIONS.find((version) => version === initialize.params?.protocolVersion);
  return {
    protocolVersion: wanted ?? PROTOCOL_VERSIONS[0],
    capabilities: CAPABILITIES,
    serverInfo: { name: SERVER_NAME, version: VERSION },
  };
}

/** Sends progress notifications, because agents time out a call that is silent for some minutes. */
function keepAlive(call: RpcFrame, reply: Reply): Timer | undefined {
  const progressToken = call.params?._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  const timer = setInterval(async () => {
    progress += 1;
    try {
      await reply({ jsonrpc: "2.0", method: "notifications/progress", params: { progressToken, progress } });
    } catch (error) {
      log("An agent stopped listening to its call", messageOf(error));
      clearInterval(timer);
    }
  }, PROGRESS_INTERVAL_MS);
  return timer;
}
