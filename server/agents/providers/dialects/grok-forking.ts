// Grok forks by the index of the last prompt to keep.
import * as z from "zod";
import { Declined } from "../acp/connection.ts";
import type { Forking } from "../acp/forking.ts";

const infoSchema = z.object({ result: z.object({ turnIndex: z.number() }) });
const compactionsSchema = z.object({
  updates: z.array(
    z.object({
      params: z.object({ update: z.object({ prompt_index_at_compaction: z.number().optional() }) }),
    }),
  ),
  hasMore: z.literal(false),
});

export const grokForking: Forking = {
  async pointOf(call, sessionId) {
    const { turnIndex } = (await call("_x.ai/session/info", { sessionId }, infoSchema)).result;
    return turnIndex > 0 ? String(turnIndex - 1) : undefined;
  },
  async fork(call, { sessionId, cwd, at }, { cwd: newCwd }) {
    const targetPromptIndex = Number(at);
    // Grok would copy the summary, and with it the later turns.
    const { updates } = await call("_x.ai/session/updates", { sessionId, cwd }, compactionsSchema);
    if (updates.some(({ params }) => (params.update.prompt_index_at_compaction ?? 0) > targetPromptIndex))
      throw new Declined("Its history has been compacted since that turn.");
    const params = { sourceSessionId: sessionId, sourceCwd: cwd, newCwd, targetPromptIndex };
    return (await call("_x.ai/session/fork", params, z.object({ newSessionId: z.string() }))).newSessionId;
  },
};
