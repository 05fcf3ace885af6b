// The tool calls that a session waits on. Any client of the API may answer one, and the first answer counts.

import * as z from "zod";
import { messageOf } from "../../../../shared/http/errors.ts";
import { limits } from "../../../../shared/http/limits.ts";
import type { DriverHost, DriverOptions } from "../driver.ts";
import { explain, isRefusal, type OutgoingEvent, retryDelay, type StreamedEvent } from "./api.ts";
import { actionOf, callSettledBy, isToolUse, type ToolUse } from "./tools.ts";

interface Call {
  use: ToolUse;
  isAwaited?: boolean;
  isRaised?: boolean;
  settled: AbortController;
}

const STOPPED = "The owner stopped this turn.";

export function createCalls(options: DriverOptions, send: (events: OutgoingEvent[]) => Promise<unknown>) {
  const { host, signal: lifetime } = options;
  const open = new Map<string, Call>();

  function settle(id: string): void {
    open.get(id)?.settled.abort();
    open.delete(id);
  }

  async function decide({ use, settled: { signal } }: Call): Promise<OutgoingEvent> {
    if (use.type === "agent.custom_tool_use") return resultFor(use, await askUser(use.input, host, signal));
    const verdict = await host.permit(actionOf(use), signal);
    if (verdict.kind === "allowed")
      return { type: "user.tool_confirmation", tool_use_id: use.id, result: "allow" };
    return refusalOf(use, verdict.kind === "denied" ? verdict.message : STOPPED);
  }

  /**
   * Retries until the API has the answer. If it arrives twice, the API rejects the repeat, which is harmless.
   */
  async function answer(call: Call): Promise<void> {
    const event = await decide(call);
    for (
      let failures = 0;
      !call.settled.signal.aborted && !lifetime.aborted;
      await Bun.sleep(retryDelay(failures++))
    ) {
      try {
        await send([event]);
        return;
      } catch (error) {
        if (isRefusal(error)) throw error;
        console.error("Could not send an answer:", messageOf(error));
      }
    }
  }

  function reportUnanswered(error: unknown): void {
    const text = `The answer was not taken. Another client may have answered first; if the turn does not go on, stop it. ${explain(error, options)}`;
    host.emit({ type: "notice", level: "warning", text });
  }

  return {
    onEvent(event: StreamedEvent): void {
      if (isToolUse(event)) open.set(event.id, { use: event, settled: new AbortController() });
      settle(callSettledBy(event) ?? "");
      if (event.type !== "session.status_idle") return;
      const { stop_reason: reason } = event;
      for (const [id, call] of open) {
        if (reason.type === "requires_action") call.isAwaited ||= reason.event_ids.includes(id);
        else settle(id);
      }
    },
    /** Asks the worker for a decision on each call that the session waits on, once for each call. */
    raise(): void {
      for (const call of open.values()) {
        if (!call.isAwaited || call.isRaised) continue;
        call.isRaised = true;
        answer(call).catch(reportUnanswered);
      }
    },
    /** Closes the cards of all waiting calls, and returns the events that deny them. */
    refuseAll(): OutgoingEvent[] {
      const awaited = [...open.values()].filter(({ isAwaited }) => isAwaited);
      for (const { use } of awaited) settle(use.id);
      return awaited.map(({ use }) => refusalOf(use, STOPPED));
    },
  };
}

function resultFor({ id }: ToolUse, { text, isError }: { text: string; isError: boolean }): OutgoingEvent {
  return {
    type: "user.custom_tool_result",
    custom_tool_use_id: id,
    content: [{ type: "text", text }],
    is_error: isError,
  };
}

function refusalOf(use: ToolUse, message: string | undefined): OutgoingEvent {
  if (use.type === "agent.custom_tool_use")
    return resultFor(use, { text: message ?? STOPPED, isError: true });
  return { type: "user.tool_confirmation", tool_use_id: use.id, result: "deny", deny_message: message };
}

const option = z.union([z.string(), z.object({ label: z.string(), description: z.string().optional() })]);
const question = z.object({
  question: z.string().min(1),
  note: z.string().optional().describe("Why you ask, in a sentence"),
  options: z.array(option).max(limits.choicesPerCard).optional(),
  multiSelect: z.boolean().optional(),
});
const inputSchema = z.object({ questions: z.array(question).min(1).max(limits.questionsPerCall) });

/** `ask_user` is a custom tool here, because the cloud cannot reach the relay's MCP endpoint. */
export const ASK_USER_TOOL = {
  type: "custom" as const,
  name: "ask_user",
  description:
    "Ask the owner and wait for the answer, in place of guessing or ending your turn with a question. " +
    "Offer short options where you can; they can always type their own words.",
  input_schema: { ...z.toJSONSchema(inputSchema) },
};

/** Asks the owner, and returns the tool result for the model. */
async function askUser(
  input: unknown,
  host: DriverHost,
  signal: AbortSignal,
): Promise<{ text: string; isError: boolean }> {
  const { data, error } = inputSchema.safeParse(input);
  if (!data) return { text: `Call it again with valid input.\n${z.prettifyError(error)}`, isError: true };
  const questions = data.questions.map(({ options, ...rest }) => ({
    ...rest,
    options: options?.map((each) => (typeof each === "string" ? { label: each } : each)),
  }));
  const answers = await host.ask(questions, signal);
  if (!answers) return { text: "The card was closed without an answer.", isError: true };
  return { text: answers.map((each) => `${each.question}\n${each.answer}`).join("\n\n"), isError: false };
}
