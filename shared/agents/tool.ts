import type * as z from "zod";

/** The `_meta` key under which a bridge names a call, so that sending it again does not begin another. */
export const CALL_ID_KEY = "beckon/callId";
/** A bridge's notification, with the call's id in `_meta`, that the agent now has the result. */
export const DELIVERED_METHOD = "notifications/beckon/delivered";

/** The stored step with the id of the request that a call waits on. Cancelling the call withdraws that request. */
export const AWAITED_STEP = "awaited";

/** The step that holds what the owner wrote beside Allow, by request. The call's result takes it to the model. */
export const OWNER_NOTE_STEP = "owner notes";

export interface ToolContext {
  /** The same each time this call enters its handler. Derive the ids of what it makes from this. */
  callId: string;
  conversationId: string;
  /** When the call first arrived. Deadlines count from here, so a restart does not extend them. */
  startedAt: number;
  /** Aborts when the caller hangs up. It may come back, so nothing is undone. */
  signal: AbortSignal;
  /** What this call has noted so far, as JSON. `set` joins the running transaction, if there is one. */
  steps: { get<Value>(name: string): Value | undefined; set(name: string, value: unknown): void };
}

export interface ToolResult {
  /** For the model. */
  text: string;
  structured?: Record<string, unknown>;
  isError?: boolean;
}

type CallFacts = Pick<ToolContext, "callId" | "conversationId">;

/** One agent tool. A thrown `Refusal` becomes an error result. */
export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** While false it is not listed. A call still reaches `run`, which says why it refuses. */
  offered?(): boolean;
  /** May be entered again for the same call, and must then pick up where it was. */
  run(input: Input, context: ToolContext): Promise<ToolResult>;
  /** The caller has cancelled the call. */
  onCancelled?(input: Input, call: CallFacts): void;
  /** True if this call can no longer get a result. A call with the same input then starts afresh. */
  isVoid?(input: Input, call: CallFacts): boolean;
  /** The agent has this result. */
  onDelivered?(input: Input, call: CallFacts, result: ToolResult): void;
}
