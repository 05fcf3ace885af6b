// Claude moves to a worktree and back with tools of its own, and its adapter goes on as if it had stayed.
import { relative } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { isInside } from "../../../platform/files/confine.ts";
import type { DriverEvent } from "../driver.ts";

export const MOVING_TOOLS = ["EnterWorktree", "ExitWorktree"];

const moveSchema = z.object({
  claudeCode: z.object({
    toolName: z.enum(MOVING_TOOLS),
    parentToolUseId: z.string().optional(),
    toolResponse: z
      .object({ worktreePath: z.string(), originalCwd: z.string().optional() })
      .transform(({ worktreePath, originalCwd }) => originalCwd ?? worktreePath)
      .optional(),
  }),
});
const initSchema = z.object({ message: z.object({ subtype: z.literal("init"), cwd: z.string() }) });

/** `start` is the folder that the adapter was given. */
export function watchWorktrees(start: string) {
  const subagentCalls = new Set<string>();
  let folder: string | undefined;

  function moveTo(cwd: string): DriverEvent[] {
    folder = cwd;
    return [{ type: "moved", cwd }];
  }

  return {
    /** A history may resume in a worktree that it entered elsewhere. Later `init` messages also follow a mere `cd`. */
    eventsOfMessage(params: unknown): DriverEvent[] {
      const cwd = folder === undefined && initSchema.safeParse(params).data?.message.cwd;
      return cwd ? moveTo(cwd) : [];
    },
    eventsOfUpdate(update: SessionUpdate): DriverEvent[] {
      const call = moveSchema.safeParse(update._meta).data?.claudeCode;
      if (!call || !("toolCallId" in update)) return [];
      if (call.parentToolUseId) subagentCalls.add(update.toolCallId);
      return call.toolResponse && !subagentCalls.has(update.toolCallId) ? moveTo(call.toolResponse) : [];
    },
    /** The adapter's titles name files from `start`. */
    retitle(title: string): string {
      if (!folder || folder === start) return title;
      return title.replace(` ${isInside(start, folder) ? relative(start, folder) : folder}/`, " ");
    },
  };
}
