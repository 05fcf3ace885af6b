import { type ErrorBody, Refusal } from "../../shared/errors.ts";
import { createLineSplitter } from "../../shared/lines.ts";
import { parseFrame, type RpcFrame, SESSION_HEADER } from "./rpc.ts";

export interface Upstream {
  controlSocket: string;
  token?: string;
  sessionId?: string;
}

const FIRST_RETRY_MS = 50;
const SLOWEST_RETRY_MS = 500;

/** Sends a request until the relay answers it, however often the relay restarts meanwhile. */
export function request(upstream: Upstream, frame: RpcFrame, signal: AbortSignal): Promise<RpcFrame> {
  return persist(signal, async () => readAnswer(await post(upstream, frame, signal), frame));
}

/** Sends a notification until the relay has it. */
export async function announce(upstream: Upstream, frame: RpcFrame, signal: AbortSignal): Promise<void> {
  await persist(signal, () => post(upstream, frame, signal));
}

/** Only `signal` or a refusal ends the attempts. */
async function persist<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 2, SLOWEST_RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal || signal.aborted) throw error;
    }
    await Bun.sleep(delay);
  }
}

async function post(upstream: Upstream, frame: RpcFrame, signal: AbortSignal): Promise<Response> {
  const headers = new Headers({
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  });
  if (upstream.token) headers.set("authorization", `Bearer ${upstream.token}`);
  if (upstream.sessionId) headers.set(SESSION_HEADER, upstream.sessionId);
  const response = await fetch("http://localhost/mcp", {
    unix: upstream.controlSocket,
    method: "POST",
    headers,
    body: JSON.stringify(frame),
    signal,
  });
  if (response.status >= 500) throw new Error(`The relay answered ${response.status}`);
  if (!response.ok) {
    const { error } = (await response.json()) as ErrorBody;
    throw new Refusal("forbidden", error.message);
  }
  return response;
}

async function readAnswer(response: Response, frame: RpcFrame): Promise<RpcFrame> {
  const split = createLineSplitter();
  for await (const chunk of response.body ?? []) {
    for (const line of split(chunk)) {
      const answer = line.startsWith("data:") ? parseFrame(line.slice("data:".length)) : undefined;
      if (answer && answer.id === frame.id) return answer;
    }
  }
  throw new Error("The relay hung up before it answered");
}
