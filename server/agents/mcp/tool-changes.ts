// Tells running agents that their tools have changed.

import type { Tool } from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { TOOLS_CHANGED } from "./rpc.ts";

const HEARTBEAT_MS = 30_000;
const MAX_STREAMS = 1000;

export function createToolChanges() {
  const listeners = new Set<() => void>();

  function stream(request: Request, offered: () => Tool[]): Response {
    if (listeners.size >= MAX_STREAMS) {
      throw new Refusal("rate_limited", `${MAX_STREAMS} agents are listening already. Close some.`);
    }
    let known = request.headers.get("last-event-id") ?? fingerprintOf(offered());
    let end: () => void;
    const body = new ReadableStream<string>({
      start(events) {
        const notifyIfChanged = (): void => {
          const now = fingerprintOf(offered());
          if (now !== known) events.enqueue(`id: ${now}\ndata: ${JSON.stringify(TOOLS_CHANGED)}\n\n`);
          known = now;
        };
        const heartbeat = setInterval(() => events.enqueue(": waiting\n\n"), HEARTBEAT_MS);
        end = () => {
          clearInterval(heartbeat);
          listeners.delete(notifyIfChanged);
        };
        events.enqueue(`id: ${known}\ndata: \n\n`);
        listeners.add(notifyIfChanged);
        notifyIfChanged();
      },
      cancel: () => end(),
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  }

  return {
    /**
     * Opens an event stream. Each event's id is a hash of the tool list, so a client that reconnects with an
     * old id is notified at once.
     */
    stream,
    notifyIfChanged(): void {
      for (const notifyIfChanged of listeners) notifyIfChanged();
    },
  };
}

function fingerprintOf(tools: Tool[]): string {
  return Bun.hash(JSON.stringify(tools.map(({ name, description }) => [name, description]))).toString(36);
}
