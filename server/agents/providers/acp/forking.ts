// ACP can fork a whole history, but not up to a point. Each agent that can has its own way.
import * as z from "zod";
import type { ForkPoint } from "../../../../shared/agents/worker.ts";
import type { DriverEvent } from "../driver.ts";

/** What opens a session, whether new, resumed or forked. */
export interface OpeningParams {
  cwd: string;
  mcpServers: object[];
  _meta?: object;
}

/** Calls a method of the agent's, with a time limit. */
export type Call = <T>(method: string, params: object, answer: z.ZodType<T>) => Promise<T>;

export interface Forking {
  /** As `Driver.forkPoint`. `closingMessageId` is that of the agent's last message, if nothing has come after it. */
  pointOf(call: Call, sessionId: string, closingMessageId?: string): Promise<string | undefined>;
  /** Gives the id of the copy, which is then resumed. Throws `Declined` if no exact copy can be made. */
  fork(call: Call, from: ForkPoint, params: OpeningParams): Promise<string>;
}

/** The extension that Claude's and Codex's adapters share. */
export const forkingByMessage: Forking = {
  pointOf: async (_call, _sessionId, closingMessageId) => closingMessageId,
  async fork(call, { sessionId, at }, params) {
    const _meta = { ...params._meta, jetbrains: { air: { fork: { version: 1, messageId: at } } } };
    const forked = z.object({ sessionId: z.string() });
    return (await call("session/fork", { ...params, sessionId, _meta }, forked)).sessionId;
  },
};

/** The id of the message that closes the history after this event. `closing` is the one that did before it. */
export function closingMessageAfter(event: DriverEvent, closing: string | undefined): string | undefined {
  if (event.type === "text") return event.kind === "agent" ? event.messageId : undefined;
  return event.type === "tool" && event.tool.status === "running" ? undefined : closing;
}
