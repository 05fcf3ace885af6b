import {
  AWAITED_STEP,
  OWNER_NOTE_STEP,
  type Tool,
  type ToolContext,
  type ToolResult,
} from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { parseInput } from "../../platform/http/input.ts";
import type { Store } from "../../platform/store/store.ts";

export interface IncomingCall {
  conversationId: string;
  tool: Tool;
  input: unknown;
  /**
   * Set if the call came through a bridge, which gives each call an id and reports when the agent has the
   * result.
   */
  bridgeCallId?: string;
  signal: AbortSignal;
}

interface CallRow {
  id: string;
  conversation_id: string;
  tool: string;
  state: "running" | "cancelled" | "finished" | "delivered";
  started_at: number;
  input: string;
  result: string | null;
}

export interface CallsOptions {
  store: Store;
  findTool(conversationId: string, name: string): Tool | undefined;
  withdraw(requestId: string): void;
}

const ABANDONED_KEPT_MS = 24 * 3600_000;

/** Stores tool calls, so that running one again resumes it or returns its stored result. */
export function createCalls({ store, findTool, withdraw }: CallsOptions) {
  const executing = new Set<string>();

  function find(conversationId: string, callId: string): CallRow | undefined {
    return store.get("SELECT * FROM calls WHERE id = ? AND conversation_id = ?", callId, conversationId);
  }

  /**
   * A client without a bridge sends no call id. So if it disconnects and then makes an identical call, that
   * is treated as a retry of the first.
   */
  function findAbandoned({ conversationId, tool, input }: IncomingCall): string | undefined {
    const same = store.all<{ id: string }>(
      `SELECT id FROM calls WHERE conversation_id = ? AND state IN ('running', 'finished')
       AND NOT bridged AND tool = ? AND input = ? AND started_at > ? ORDER BY started_at`,
      ...[conversationId, tool.name, JSON.stringify(input), Date.now() - ABANDONED_KEPT_MS],
    );
    const isLive = (callId: string): boolean =>
      !tool.isVoid?.(parseInput(tool.input, input), { callId, conversationId });
    return same.find(({ id }) => !executing.has(id) && isLive(id))?.id;
  }

  function setState(callId: string, state: CallRow["state"], result?: ToolResult): void {
    const sql = "UPDATE calls SET state = ?, result = coalesce(?, result) WHERE id = ?";
    store.commit(() => store.run(sql, state, result && JSON.stringify(result), callId), "lazy");
  }

  function stepsOf(callId: string): ToolContext["steps"] {
    const read = (): Record<string, unknown> =>
      JSON.parse(store.get<{ steps: string }>("SELECT steps FROM calls WHERE id = ?", callId)?.steps ?? "{}");
    return {
      get: <Value>(name: string) => read()[name] as Value | undefined,
      set(name, value) {
        store.run(
          "UPDATE calls SET steps = ? WHERE id = ?",
          JSON.stringify({ ...read(), [name]: value }),
          callId,
        );
      },
    };
  }

  return {
    /** Stores the call if it is new, and gives its id. Throws a Refusal for input that does not fit. */
    admit(call: IncomingCall): string {
      parseInput(call.tool.input, call.input);
      const id = call.bridgeCallId ?? findAbandoned(call) ?? crypto.randomUUID();
      const sql = `INSERT OR IGNORE INTO calls (id, conversation_id, tool, state, bridged, started_at, input)
                   VALUES (?, ?, ?, 'running', ?, ?, ?)`;
      const bridged = call.bridgeCallId !== undefined;
      const input = JSON.stringify(call.input);
      store.commit(
        () => store.run(sql, id, call.conversationId, call.tool.name, bridged, Date.now(), input),
        "lazy",
      );
      return id;
    },

    async run(callId: string, { conversationId, tool, signal }: IncomingCall): Promise<ToolResult> {
      const row = find(conversationId, callId);
      if (row?.tool !== tool.name) throw new Refusal("id_reused", "That call id is taken. Make a new one.");
      if (row.result !== null) return JSON.parse(row.result);
      executing.add(callId);
      try {
        const input = parseInput(tool.input, JSON.parse(row.input));
        const context = { callId, conversationId, startedAt: row.started_at, signal, steps: stepsOf(callId) };
        const result = await runWithOwnerNote(tool, input, context);
        if (find(conversationId, callId)?.state === "running") setState(callId, "finished", result);
        return result;
      } finally {
        executing.delete(callId);
      }
    },

    cancel(conversationId: string, callId: string): void {
      const row = find(conversationId, callId);
      const tool = row && findTool(conversationId, row.tool);
      if (!row || row.state === "delivered") return;
      store.commit(() => {
        setState(callId, "cancelled");
        const awaited = stepsOf(callId).get<string>(AWAITED_STEP);
        if (awaited) withdraw(awaited);
        tool?.onCancelled?.(parseInput(tool.input, JSON.parse(row.input)), { callId, conversationId });
      });
    },

    delivered(conversationId: string, callId: string): void {
      const row = find(conversationId, callId);
      const tool = row && findTool(conversationId, row.tool);
      if (!tool || row.state !== "finished" || row.result === null) return;
      const result: ToolResult = JSON.parse(row.result);
      store.commit(() => {
        setState(callId, "delivered");
        tool.onDelivered?.(parseInput(tool.input, JSON.parse(row.input)), { callId, conversationId }, result);
      }, "lazy");
    },
  };
}

/** Runs the tool, and adds the note that the owner typed when allowing it to the result or the refusal. */
async function runWithOwnerNote(tool: Tool, input: unknown, context: ToolContext): Promise<ToolResult> {
  const noteOf = (): string => Object.values(context.steps.get<object>(OWNER_NOTE_STEP) ?? {}).join("\n");
  const withNote = (text: string): string => `${text}\n\nThe owner allowed this call and said:\n${noteOf()}`;
  let result: ToolResult;
  try {
    result = await tool.run(input, context);
  } catch (error) {
    throw error instanceof Refusal && noteOf() ? new Refusal(error.code, withNote(error.message)) : error;
  }
  if (!noteOf()) return result;
  // Some clients give the model only the structured result, and some tools' text is that result as JSON.
  const structured = result.structured && { ...result.structured, owner_said: noteOf() };
  const isJson = result.text === JSON.stringify(result.structured);
  return { ...result, structured, text: isJson ? JSON.stringify(structured) : withNote(result.text) };
}
