// What the agent is waiting for the owner to answer.
import type { AgentRequest, RequestOutcome } from "../../../shared/agents/agent.ts";
import type { WorkerEvent } from "../../../shared/agents/worker.ts";
import { waitOutShutdown } from "./grace.ts";

export interface Requests {
  /** `signal` aborts when the agent stops waiting. */
  open(request: AgentRequest, signal: AbortSignal): Promise<RequestOutcome>;
  answer(requestId: string, outcome: RequestOutcome): void;
  anyOpen(): boolean;
  closeAll(): void;
}

const CLOSED: RequestOutcome = { kind: "closed", reason: "The agent no longer waits." };

export function createRequests(send: (event: WorkerEvent) => void): Requests {
  const waiting = new Map<string, { signal: AbortSignal; resolve(outcome: RequestOutcome): void }>();

  function settle(requestId: string, outcome: RequestOutcome): void {
    const request = waiting.get(requestId);
    if (!request) return;
    waiting.delete(requestId);
    request.resolve(outcome);
    send({ type: "request_closed", requestId, delivered: outcome.kind !== "closed" });
  }

  return {
    async open(request, signal) {
      if (signal.aborted) return CLOSED;
      const requestId = crypto.randomUUID();
      const { promise, resolve } = Promise.withResolvers<RequestOutcome>();
      waiting.set(requestId, { signal, resolve });
      signal.addEventListener("abort", () => waitOutShutdown().then(() => settle(requestId, CLOSED)));
      send({ type: "request", requestId, request });
      return promise;
    },
    answer(requestId, outcome) {
      if (!waiting.get(requestId)?.signal.aborted) settle(requestId, outcome);
    },
    anyOpen: () => waiting.size > 0,
    closeAll() {
      for (const requestId of waiting.keys()) settle(requestId, CLOSED);
    },
  };
}
