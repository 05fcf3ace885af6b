// A model server on loopback that follows a script and records what it was sent.
import { EventEmitter, once } from "node:events";
import { anthropic } from "./model-wires/anthropic.ts";
import { gemini } from "./model-wires/gemini.ts";
import { openaiChat } from "./model-wires/openai-chat.ts";
import { openaiResponses } from "./model-wires/openai-responses.ts";
import { HOLD, type OfferedTool, type Reply, type Wire } from "./model-wires/wire.ts";

export interface ModelRequest {
  path: string;
  headers: Headers;
  /** Aborts when the agent hangs up. */
  signal: AbortSignal;
  model: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** Every string in the conversation so far, a line each. */
  history: string;
  body: Record<string, unknown>;
}

export interface Step {
  /** Keeps this step for a request whose history holds these words. Others get the closing reply. */
  when?: string;
  think?: string;
  text?: string;
  /** Calls the first tool on offer that has this name. */
  tool?: { name: string | RegExp; input: object | ((request: ModelRequest) => object) };
  /** Calls that tool again in the same reply, with each of these inputs. Only on Anthropic's wire. */
  alongside?: object[];
  /** Pauses after the first word of `text` until this settles. */
  hold?: Promise<unknown>;
  /** Fails with this status, and `text` as the message. */
  status?: number;
  headers?: Record<string, string>;
}

export interface Model {
  url: string;
  /** The requests of the conversation itself, without those for titles and the like. */
  requests: ModelRequest[];
  /** Replaces the script. Each request takes one step; past the end it gets the closing reply. */
  script(...steps: Step[]): void;
  /** The first request, past or future, whose history holds these words. */
  sent(words: string): Promise<ModelRequest>;
  stop(): Promise<void>;
}

export const CLOSING_REPLY = "All done.";

const wires = [anthropic, openaiChat, openaiResponses, gemini];

/** Some agents offer tools even when they only want a title, and so does the harness's check. */
const SIDE_CALL =
  /very short title|ultra-short dashboard|session title|connection check|Do not answer the request/i;

export function startModel(): Model {
  const requests: ModelRequest[] = [];
  const arrivals = new EventEmitter();
  let steps: Step[] = [];

  function takeStep(request: ModelRequest): Step {
    requests.push(request);
    arrivals.emit("request");
    const index = steps.findIndex(({ when }) => when === undefined || request.history.includes(when));
    return (index >= 0 && steps.splice(index, 1)[0]) || { text: CLOSING_REPLY };
  }

  async function answer(incoming: Request): Promise<Response> {
    const path = new URL(incoming.url).pathname;
    if (/count_?tokens/i.test(path)) return Response.json({ input_tokens: 100, totalTokens: 100 });
    if (path === "/openai/v1/models") return Response.json({ data: [{ id: "gpt-4.1" }, { id: "gpt-5.4" }] });
    const wire = wires.find((candidate) => candidate.path.test(path));
    if (!wire || incoming.method !== "POST") return Response.json({}, { status: 404 });

    const body = (await incoming.json()) as Record<string, unknown>;
    const { model, tools, messages, streams } = wire.read(body, path);
    if (!streams) return Response.json(wire.whole(model));
    const history = stringsIn(messages).join("\n");
    const { headers, signal } = incoming;
    const request = { path, headers, signal, model, tools: tools.map(fullName), history, body };
    const isSideCall =
      tools.length === 0 ||
      tools[0]?.name === "session_title" ||
      SIDE_CALL.test(stringsIn(messages.at(-1)).join());
    const step = isSideCall ? { text: "A title" } : takeStep(request);
    if (step.status) {
      const error = { type: step.status === 429 ? "rate_limit_error" : "api_error", message: step.text };
      return Response.json({ type: "error", error }, { status: step.status, headers: step.headers });
    }
    return stream(wire, { ...replyOf(step, request, tools), isFree: isSideCall }, step);
  }

  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: answer });
  return {
    url: `http://127.0.0.1:${server.port}`,
    requests,
    script(...next) {
      steps = next;
    },
    async sent(words) {
      for (;;) {
        const request = requests.find(({ history }) => history.includes(words));
        if (request) return request;
        await once(arrivals, "request");
      }
    },
    stop: () => server.stop(true),
  };
}

function fullName({ namespace, name }: OfferedTool): string {
  return namespace ? `${namespace}.${name}` : name;
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function replyOf(
  { think, text = "", tool, alongside }: Step,
  request: ModelRequest,
  offered: OfferedTool[],
): Reply {
  const reply = { model: request.model, think, words: text.match(/\S+\s*/g) ?? [] };
  if (!tool) return reply;
  const { name, input } = tool;
  const found = offered.find((each) =>
    typeof name === "string" ? fullName(each) === name : name.test(fullName(each)),
  );
  if (!found)
    return { ...reply, words: [`The script calls ${name}, but the tools on offer are ${request.tools}.`] };
  const id = `call_${crypto.randomUUID().slice(0, 8)}`;
  return {
    ...reply,
    alongside,
    call: { ...found, id, input: typeof input === "function" ? input(request) : input },
  };
}

function stream(wire: Wire, reply: Reply, { hold, headers }: Step): Response {
  async function* events(): AsyncGenerator<string> {
    for (const frame of wire.frames(reply)) {
      if (frame === HOLD) await hold;
      else if (typeof frame === "string") yield `data: ${frame}\n\n`;
      else yield `${frame.type ? `event: ${frame.type}\n` : ""}data: ${JSON.stringify(frame)}\n\n`;
    }
  }
  return new Response(events(), { headers: { "content-type": "text/event-stream", ...headers } });
}
