// A stand-in for the Managed Agents API on loopback, written from the SDK's types. A test plays its agent.
import { EventEmitter, once } from "node:events";
import type { Anthropic } from "@anthropic-ai/sdk";
import type { CloudEvent, OutgoingEvent, StreamedEvent } from "../../server/agents/providers/cloud/api.ts";
import { DUMMY_KEY } from "../rigs/agents.ts";
import { until } from "../rigs/until.ts";

type Unstamped<Event = CloudEvent> = Event extends unknown ? Omit<Event, "id" | "processed_at"> : never;
type SessionParams = Anthropic.Beta.Sessions.SessionCreateParams;
export type CloudSession = ReturnType<typeof createSession>;

/** Small, so that a client must follow `next_page`. */
const PAGE_SIZE = 5;

const refusal = (status: number, message: string) =>
  Response.json({ type: "error", error: { type: "invalid_request_error", message } }, { status });

export function startCloud(onSession?: (session: CloudSession) => void) {
  const named: Record<string, { id: string; name: string }[]> = { agents: [], environments: [] };
  const sessions: CloudSession[] = [];
  /** While true, every request fails as if the service were down. */
  const outage = { isOn: false, refusedPosts: 0 };

  async function answer(request: Request): Promise<Response> {
    const isPost = request.method === "POST";
    if (outage.isOn) {
      outage.refusedPosts += Number(isPost);
      return refusal(503, "Unavailable");
    }
    if (request.headers.get("authorization") !== `Bearer ${DUMMY_KEY}`) return refusal(401, "Invalid key");
    if (!request.headers.get("anthropic-beta")?.includes("managed-agents-"))
      return refusal(400, "No beta header");
    const { pathname, searchParams } = new URL(request.url);
    const [kind = "", id, ...rest] = pathname.split("/").slice(2);
    const list = named[kind];
    if (list && !isPost) return Response.json({ data: list, next_page: null });
    if (list) {
      list.push({ ...(await request.json()), id: `${kind}_${list.length}` });
      return Response.json(list.at(-1));
    }
    if (isPost && !id) {
      const params: SessionParams = await request.json();
      if (!named.environments?.some((each) => each.id === params.environment_id))
        return refusal(404, "No such environment");
      const created = createSession(params);
      sessions.push(created);
      onSession?.(created);
      return Response.json(created.describe());
    }
    const session = sessions.find((each) => each.id === id);
    if (!session) return refusal(404, "No such session");
    if (rest.length === 0) return Response.json(session.describe());
    if (rest[1] === "stream") return session.stream(searchParams.has("event_deltas[]"));
    return isPost ? session.receive((await request.json()).events) : session.page(searchParams);
  }

  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: answer });
  return {
    url: `http://127.0.0.1:${server.port}`,
    named,
    sessions,
    outage,
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}

function createSession(params: SessionParams) {
  const id = `sesn_${crypto.randomUUID()}`;
  const events: CloudEvent[] = [];
  const received: OutgoingEvent[] = [];
  const streams = new Map<ReadableStreamDefaultController<string>, { takesDeltas: boolean }>();
  const awaited = new Set<string>();
  const arrivals = new EventEmitter<Record<string, [OutgoingEvent]>>();
  let status = "idle";
  let taken = 0;

  function broadcast(event: StreamedEvent): void {
    for (const [stream, { takesDeltas }] of streams) {
      if (takesDeltas || "id" in event)
        stream.enqueue(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
  }

  function emit(content: Unstamped, eventId = `sevt_${crypto.randomUUID()}`): string {
    const event = { ...content, id: eventId, processed_at: new Date().toISOString() } as CloudEvent;
    if (event.type.startsWith("session.status_")) status = event.type.replace("session.status_", "");
    events.push(event);
    broadcast(event);
    return eventId;
  }

  function idle(type: "end_turn" | "retries_exhausted" = "end_turn"): void {
    const stop_reason =
      awaited.size > 0 ? { type: "requires_action" as const, event_ids: [...awaited] } : { type };
    emit({ type: "session.status_idle", stop_reason, stop_details: null });
  }

  function receive(batch: OutgoingEvent[]): Response {
    for (const event of batch) {
      const call =
        "tool_use_id" in event
          ? event.tool_use_id
          : "custom_tool_use_id" in event && event.custom_tool_use_id;
      if (call && !awaited.delete(call)) return refusal(400, "Nothing waits on that call");
      if (event.type === "user.message" && awaited.size > 0)
        return refusal(400, "The session requires action");
      if (
        event.type === "user.message" &&
        event.content.some((block) => block.type === "text" && !block.text)
      )
        return refusal(400, "Text must not be empty");
      received.push(event);
      emit(event as Unstamped);
      if (event.type === "user.interrupt" || awaited.size > 0) idle();
      else emit({ type: "session.status_running" });
      arrivals.emit(call || "other", event);
    }
    return Response.json({});
  }

  function page(query: URLSearchParams): Response {
    const since = query.get("created_at[gte]") ?? "";
    const start = Number(query.get("page") ?? 0);
    const all = events.filter(({ processed_at }) => (processed_at ?? "") >= since);
    const end = start + PAGE_SIZE;
    return Response.json({ data: all.slice(start, end), next_page: end < all.length ? String(end) : null });
  }

  function stream(takesDeltas: boolean): Response {
    let own: ReadableStreamDefaultController<string>;
    const body = new ReadableStream<string>({
      start(controller) {
        own = controller;
        streams.set(own, { takesDeltas });
        own.enqueue("event: ping\ndata: {}\n\n");
      },
      cancel: () => void streams.delete(own),
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  }

  /** The agent calls a tool, and the session waits for a client. */
  function block(call: Unstamped): string {
    const callId = emit(call);
    awaited.add(callId);
    idle();
    return callId;
  }

  return {
    id,
    params,
    received,
    emit,
    idle,
    receive,
    page,
    stream,
    describe: () => ({ id, status, archived_at: null, agent: params.agent }),
    /** Receives every event that a client sends, except answers to calls. */
    onReceived: (listener: (event: OutgoingEvent) => void) => void arrivals.on("other", listener),
    answerTo: async (callId: string): Promise<OutgoingEvent> => (await once(arrivals, callId))[0],
    /** The next event that a client has sent. */
    next() {
      const index = taken++;
      return until(() => received[index], `event ${index + 1} to reach the cloud`);
    },
    say: (text: string, messageId?: string) =>
      emit({ type: "agent.message", content: [{ type: "text", text }] }, messageId),
    preview(messageId: string, text: string) {
      broadcast({ type: "event_start", event: { type: "agent.message", id: messageId } });
      broadcast({
        type: "event_delta",
        event_id: messageId,
        delta: { type: "content_delta", content: { type: "text", text } },
      });
    },
    use: (name: string, input: Record<string, unknown>) =>
      block({ type: "agent.tool_use", name, input, evaluated_permission: "ask" }),
    ask: (input: Record<string, unknown>) =>
      block({ type: "agent.custom_tool_use", name: "ask_user", input }),
    dropStreams() {
      for (const each of streams.keys()) each.close();
      streams.clear();
    },
  };
}
