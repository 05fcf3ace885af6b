// Runs a loop as a sub-agent: a conversation of its own, which can do nothing that its caller cannot.
import * as z from "zod";
import type { ToolContext } from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { change, create } from "../../core/conversations/managing.ts";
import type { Parts } from "../../core/conversations/parts.ts";
import { enqueue } from "../../core/conversations/sending.ts";
import { mustFind } from "../../core/conversations/summary.ts";
import { deriveId } from "../../platform/store/commands.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import type { ActionResult } from "./action.ts";
import { guardStateOf } from "./guard-state.ts";
import type { LoopPermissions } from "./permissions.ts";

export const subagentInput = z.strictObject({
  task: z
    .string()
    .trim()
    .min(1)
    .max(100_000)
    .describe("All that it needs to know: it cannot see this conversation"),
});

type Call = Pick<ToolContext, "callId" | "conversationId">;

const idOf = ({ callId }: Call): string => deriveId(callId, "subagent");
const promptIdOf = ({ callId }: Call): string => deriveId(callId, "task");

export async function runSubagent(
  parts: Parts,
  context: ToolContext,
  permissions: LoopPermissions,
  { loop, task }: { loop: string; task: string },
): Promise<ActionResult> {
  if (!context.steps.get("subagent")) {
    parts.store.commit(() => {
      start(parts, context, permissions, loop, task);
      context.steps.set("subagent", true);
    });
  }
  const result = await untilReply(parts, context);
  endSubagent(parts, context);
  return result;
}

function start(parts: Parts, call: Call, { planning }: LoopPermissions, loop: string, task: string): void {
  const id = idOf(call);
  const caller = mustFind(parts, call.conversationId);
  const { provider, cwd, title } = caller;
  const hasOwnModel = parts.guard.confine(parts.providers.launch(provider), loop).env.BECKON_LOOP_MODEL;
  const model = hasOwnModel ? undefined : (caller.model ?? undefined);
  // The mode is never `plan`, because that would end in a plan card for the owner, and the reply is for the
  // caller. The stored `caller.planning` still forbids writes.
  create(parts, {
    id,
    provider,
    cwd,
    title: `${loop} for ${title}`,
    mode: "agent",
    model,
    guarded: true,
    loop,
  });
  parts.table.update(id, { creator: caller.id, may_start: 0 });
  const state = guardStateOf(parts.store, id);
  state.set("caller", { loop: caller.loop ?? "", planning });
  const ignored = guardStateOf(parts.store, caller.id).get("ignored");
  if (ignored) state.set("ignored", ignored);
  const origin = { kind: "agent", conversationId: caller.id, title, hops: 0 } as const;
  enqueue(parts, mustFind(parts, id), {
    id: promptIdOf(call),
    text: task,
    delivery: "queue",
    settings: {},
    origin,
  });
}

/** Archiving ends its turn and its worker, and keeps its transcript. */
export function endSubagent(parts: Parts, call: Call): void {
  if (parts.table.find(idOf(call))) parts.store.commit(() => change(parts, idOf(call), { archived: true }));
}

/** Ends the sub-agents of a conversation whose turn is over. */
export function endSubagentsOf(parts: Parts, conversationId: string): void {
  for (const { id, archived } of parts.table.createdBy(conversationId)) {
    if (archived || !guardStateOf(parts.store, id).get("caller")) continue;
    parts.store.commit(() => change(parts, id, { archived: true }));
  }
}

async function untilReply(parts: Parts, context: ToolContext): Promise<ActionResult> {
  for (;;) {
    context.signal.throwIfAborted();
    const reply = replyOf(parts, context);
    if (reply) return reply;
    await nextBatch(parts.events, ({ relay }) => relay.length > 0, context.signal);
  }
}

function replyOf({ queue, turns, transcript }: Parts, call: Call): ActionResult | undefined {
  const state = queue.find(promptIdOf(call))?.state;
  const turn = turns.find(promptIdOf(call));
  if (state === "queued" || turn?.outcome === null) return undefined;
  if (!turn)
    throw new Refusal("conflict", "The owner ended the sub-agent before it replied. Go on without it.");
  const text = transcript.find(idOf(call), turn.closing_item ?? "")?.text;
  if (turn.outcome === "finished") return { text: text || "The sub-agent ended without a reply." };
  return { text: `The sub-agent did not finish. ${text ?? ""}`, isError: true };
}
