// Runs a loop as a sub-agent: a conversation of its own, which can do nothing that its caller cannot.

import * as z from "zod";
import type { ToolContext } from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import type { Conversations, Guard } from "../../core/conversations/conversations.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import type { Store } from "../../platform/store/store.ts";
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

interface SubagentsOptions {
  store: Store;
  events: EventLog;
  conversations: Conversations;
  providers: Pick<Providers, "launch">;
  guard: Guard;
}

export type Subagents = ReturnType<typeof createSubagents>;

export function createSubagents({ store, events, conversations, providers, guard }: SubagentsOptions) {
  function start(call: Call, { planning }: LoopPermissions, loop: string, task: string): void {
    const id = idOf(call);
    const caller = conversations.get(call.conversationId);
    const { provider, cwd, title } = caller;
    const hasOwnModel = guard.confine(providers.launch(provider), loop).env.BECKON_LOOP_MODEL;
    const model = hasOwnModel ? undefined : caller.model;
    // The mode is never `plan`, because that would end in a plan card for the owner, and the reply is for the
    // caller. The stored `caller.planning` still forbids writes.
    conversations.create({
      id,
      provider,
      cwd,
      title: `${loop} for ${title}`,
      mode: "agent",
      model,
      guarded: true,
      loop,
      creator: caller.id,
    });
    const state = guardStateOf(store, id);
    state.set("caller", { loop: caller.loop ?? "", planning });
    const ignored = guardStateOf(store, caller.id).get("ignored");
    if (ignored) state.set("ignored", ignored);
    const origin = { kind: "agent", conversationId: caller.id, title, hops: 0 } as const;
    conversations.send(id, { id: promptIdOf(call), text: task, delivery: "queue", settings: {}, origin });
  }

  /** Undefined while the sub-agent is still at work. */
  function replyOf(call: Call): ActionResult | undefined {
    if (conversations.read.message(promptIdOf(call))?.state === "queued") return undefined;
    const turn = conversations.read.turn(promptIdOf(call));
    if (!turn)
      throw new Refusal("conflict", "The owner ended the sub-agent before it replied. Go on without it.");
    if (!turn.outcome) return undefined;
    if (turn.outcome === "finished")
      return { text: turn.closingText || "The sub-agent ended without a reply." };
    return { text: `The sub-agent did not finish. ${turn.closingText}`, isError: true };
  }

  async function untilReply(context: ToolContext): Promise<ActionResult> {
    for (;;) {
      context.signal.throwIfAborted();
      const reply = replyOf(context);
      if (reply) return reply;
      await nextBatch(events, ({ relay }) => relay.length > 0, context.signal);
    }
  }

  /** Archiving ends its turn and its worker, and keeps its transcript. */
  function end(call: Call): void {
    if (conversations.find(idOf(call))) conversations.change(idOf(call), { archived: true });
  }

  return {
    async run(
      context: ToolContext,
      permissions: LoopPermissions,
      { loop, task }: { loop: string; task: string },
    ): Promise<ActionResult> {
      if (!context.steps.get("subagent")) {
        store.commit(() => {
          start(context, permissions, loop, task);
          context.steps.set("subagent", true);
        });
      }
      const result = await untilReply(context);
      end(context);
      return result;
    },
    end,
    endAllOf(creator: string): void {
      for (const { id, archived } of conversations.read.records({ creator })) {
        if (!archived && guardStateOf(store, id).get("caller")) conversations.change(id, { archived: true });
      }
    },
  };
}
