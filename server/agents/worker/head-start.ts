// An agent that is started ahead of its first prompt. Its events wait here, so that they are lost with it if no prompt comes.

import type { WorkerEvent } from "../../../shared/agents/worker.ts";

export function createHeadStart(send: (event: WorkerEvent) => void) {
  let held: WorkerEvent[] | undefined;
  let starting: Promise<unknown> | undefined;

  function end(): void {
    for (const event of held ?? []) send(event);
    held = undefined;
  }

  return {
    begin(start: () => Promise<unknown>): void {
      held = [];
      starting = start();
      starting.catch((error: unknown) => console.error("The agent did not start ahead:", error));
    },
    /** Sends what was held. */
    end,
    /** Waits for a start that is under way, and rejects if it failed. */
    async ready(): Promise<void> {
      await starting;
    },
    send(event: WorkerEvent): void {
      if (event.type === "agent_exited") held = undefined;
      if (event.type === "turn_started" || event.type === "request") end();
      if (held) held.push(event);
      else send(event);
    },
  };
}
