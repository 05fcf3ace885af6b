import { backoff } from "../../../shared/backoff.ts";
import { type ErrorBody, Refusal } from "../../../shared/http/errors.ts";
import { readLines } from "../../../shared/text/lines.ts";
import { BRIDGE_HEADER, parseFrame, type RpcFrame, SESSION_HEADER } from "./rpc.ts";

export interface Upstream {
  controlSocket: string;
  token?: string;
  sessionId?: string;
}

const retryDelay = backoff(50, 500);

/** Sends a request until the relay answers it, however often the relay restarts meanwhile. */
export function request(upstream: Upstream, frame: RpcFrame, signal: AbortSignal): Promise<RpcFrame> {
  return retry(signal, async () => readAnswer(await post(upstream, frame, signal), frame));
}

/** Sends a notification until the relay has it. */
export async function sendNotification(
  upstream: Upstream,
  frame: RpcFrame,
  signal: AbortSignal,
): Promise<void> {
  await retry(signal, () => post(upstream, frame, signal));
}

/** Calls `onChange` whenever the tools on offer change, until `signal` aborts or the relay refuses. */
export async function followTools(
  upstream: Upstream,
  onChange: () => unknown,
  signal: AbortSignal,
): Promise<void> {
  const headers = new Headers();
  await retry(signal, async () => {
    const { body } = await send(upstream, { headers, signal });
    for await (const line of readLines(body)) {
      if (line.startsWith("id: ")) headers.set("last-event-id", line.slice("id: ".length));
      if (line.startsWith("data: {")) await onChange();
    }
    throw new Error("The relay hung up");
  });
}

/** Retries until the attempt succeeds, `signal` aborts or the relay refuses the request. */
async function retry<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal || signal.aborted) throw error;
    }
    await Bun.sleep(retryDelay(failures));
  }
}

function post(upstream: Upstream, frame: RpcFrame, signal: AbortSignal): Promise<Response> {
  const headers = { "content-type": "application/json", [BRIDGE_HEADER]: "1" };
  return send(upstream, { method: "POST", headers, body: JSON.stringify(frame), signal });
}

async function send(upstream: Upstream, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("accept", "application/json, text/event-stream");
  if (upstream.token) headers.set("authorization", `Bearer ${upstream.token}`);
  if (upstream.sessionId) headers.set(SESSION_HEADER, upstream.sessionId);
  const response = await fetch("http://localhost/mcp", { ...init, unix: upstream.controlSocket, headers });
  if (response.status >= 500) throw new Error(`The relay answered ${response.status}`);
  if (!response.ok) {
    const { error } = (await response.json()) as ErrorBody;
    throw new Refusal(response.status === 401 ? "unauthorized" : "forbidden", error.message);
  }
  return response;
}

async function readAnswer(response: Response, frame: RpcFrame): Promise<RpcFrame> {
  for await (const line of readLines(response.body)) {
    const answer = line.startsWith("data:") ? parseFrame(line.slice("data:".length)) : undefined;
    if (answer && answer.id === frame.id) return answer;
  }
  throw new Error("The relay hung up before it answered");
}
