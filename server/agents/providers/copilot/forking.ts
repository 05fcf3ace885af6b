import type { CopilotClient } from "@github/copilot-sdk";
import type { ForkPoint } from "../../../../shared/agents/worker.ts";

/** Gives the id of the copy. `at` is the last event to keep, but Copilot wants the first to drop. */
export async function forkSession({ rpc }: CopilotClient, { sessionId, at }: ForkPoint): Promise<string> {
  let toEventId: string | undefined;
  let cursor: string | undefined;
  for (;;) {
    const page = await rpc.sessions.readPersistedEvents({ sessionId, cursor, direction: "backward" });
    for (const { id } of page.events.toReversed()) {
      if (id === at) return (await rpc.sessions.fork({ sessionId, toEventId })).sessionId;
      toEventId = id;
    }
    if (!page.hasMore) throw new Error(`The history ${sessionId} no longer has that turn.`);
    cursor = page.cursor;
  }
}
