// Every call of a declared or MCP tool comes through here, to be approved, run, logged and cut to size.

import { once } from "node:events";
import type { ToolContext, ToolResult } from "../../../shared/agents/tool.ts";
import { hasCode, messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { Approvals } from "../../core/approvals/approvals.ts";
import type { ActionResult, ToolAction } from "./action.ts";
import { verdictOn } from "./approval.ts";
import { type ApprovalFlow, runWithApproval } from "./approval-flow.ts";
import type { CallContext } from "./call-context.ts";
import type { CallLog, Note } from "./call-log.ts";
import { changeAction } from "./changes.ts";
import type { GuardState } from "./guard-state.ts";
import { capped } from "./output.ts";
import type { LoopPermissions } from "./permissions.ts";
import { decide } from "./policy.ts";

/** A tool's current definition, bound to one call's input. */
export interface ResolvedTool {
  name: string;
  hash: string;
  /** The tool's MCP server, if the tool is trusted and so covered by a loop's `grantedServers`. */
  trustedOn?: string;
  prepare(callContext: CallContext): Promise<ToolAction>;
}

/** Called each time that the action is prepared. It refuses if the tool has changed or is no longer allowed. */
type ResolveTool = (permissions: LoopPermissions) => Promise<ResolvedTool>;

export type Gate = ReturnType<typeof createGate>;

export interface GateNeeds {
  callLog: CallLog;
  approvals: Approvals;
  permissionsOf(conversationId: string): LoopPermissions;
  isStopping(conversationId: string): boolean;
  guardStateOf(conversationId: string): GuardState;
  openContext(
    conversationId: string,
    permissions: LoopPermissions,
  ): Promise<Omit<CallContext, "signal" | "onSpawn">>;
  /** The name under which the conversation may call `readOutput`, if it may. */
  pagerFor(conversationId: string): string | undefined;
}

const STOPPED = new Refusal("conflict", "The call was stopped. It may have done a part of its work.");

/** Failures of the file system that the model can act on. */
const FILE_ERRORS = [
  "EACCES",
  "EPERM",
  "EROFS",
  "ENOSPC",
  "ENOENT",
  "ENOTDIR",
  "EEXIST",
  "ENAMETOOLONG",
  "EXDEV",
  "E2BIG",
];

export function createGate(needs: GateNeeds) {
  const { callLog, approvals } = needs;
  const perCall = oneAtATime();
  /**
   * Calls in one project take turns. Otherwise a running command could swap a folder for a link between
   * another call's check of a path and its write.
   */
  const perProject = oneAtATime();
  const running = new Map<string, { conversationId: string; stop: AbortController }>();
  let closed = false;

  async function runStages(
    context: ToolContext,
    note: Note,
    signal: AbortSignal,
    resolve: ResolveTool,
  ): Promise<ActionResult> {
    const { callId, conversationId } = context;

    function flowOf(stage: ApprovalFlow["stage"], prepare?: ResolvedTool["prepare"]): ApprovalFlow {
      const withEvaluated: ApprovalFlow["withEvaluated"] = (use) =>
        perProject(needs.permissionsOf(conversationId).root, async () => {
          const permissions = needs.permissionsOf(conversationId);
          const tool = await resolve(permissions);
          const base = await needs.openContext(conversationId, permissions);
          const callContext: CallContext = {
            ...base,
            signal,
            onSpawn: (tree) => callLog.noteProcess(callId, tree),
          };
          const action = await (prepare ?? tool.prepare)(callContext);
          signal.throwIfAborted();
          if (needs.isStopping(conversationId)) throw STOPPED;
          const policies = permissions.loops.map(({ overrides, grantedServers }) => ({
            overrides,
            serverGranted: grantedServers.includes(tool.trustedOn ?? ""),
          }));
          const ruling = decide({ ...action, policies, planning: permissions.planning });
          return use({ tool, action, verdict: verdictOn(action, tool, ruling, permissions.planning) });
        });
      return { stage, context, note, approvals, withEvaluated };
    }

    const ran = await runWithApproval(flowOf("call"));
    const { changes = [] } = ran;
    if (changes.length === 0) return ran;
    const applied = await runWithApproval(
      flowOf("changes", (callContext) => changeAction(changes, callContext)),
    );
    return { text: `${ran.text}\n${applied.text}`, isError: ran.isError || applied.isError, keepEnd: true };
  }

  async function handleCall(name: string, context: ToolContext, resolve: ResolveTool): Promise<ToolResult> {
    const { callId, conversationId, steps } = context;
    const finished = steps.get<ToolResult>("finished");
    if (finished) return finished;
    const note = callLog.noteFor(context, name);
    const stop = new AbortController();
    running.set(callId, { conversationId, stop });
    try {
      const result = await runStages(context, note, stop.signal, resolve);
      stop.signal.throwIfAborted();
      if (!result.wasNotRun) note({ outcome: result.isError ? "failed" : "done" });
      const text = capped(result, needs.guardStateOf(conversationId), needs.pagerFor(conversationId));
      // The same call may have been sent again and be queued behind this one. It must get this result and not
      // run.
      if (steps.get("call started")) steps.set("finished", { text, isError: result.isError });
      return { text, isError: result.isError };
    } catch (error) {
      // The relay is shutting down. Send no answer, so that the worker sends the call again to the next
      // relay.
      if (closed && !context.signal.aborted) await once(context.signal, "abort");
      if (closed || error === context.signal.reason) throw error;
      throw explained(error, note);
    } finally {
      running.delete(callId);
    }
  }

  return {
    call: (name: string, context: ToolContext, resolve: ResolveTool): Promise<ToolResult> =>
      perCall(context.callId, () => handleCall(name, context, resolve)),
    /** Stops the call with this id, or all calls of the conversation with this id. */
    abort(id: string): void {
      for (const [callId, { conversationId, stop }] of running) {
        if (id === callId || id === conversationId) stop.abort(STOPPED);
      }
    },
    /** Stops every call at shutdown. The next relay reports their outcomes as unknown. */
    close(): void {
      closed = true;
      for (const { stop } of running.values()) stop.abort(STOPPED);
    },
  };
}

function explained(error: unknown, note: Note): unknown {
  const isRefused = error instanceof Refusal && error.code === "forbidden";
  if (error === STOPPED) note({ outcome: "stopped" });
  else if (isRefused) note({ decision: "refused", reason: error.message });
  else note({ outcome: "failed", reason: messageOf(error) });
  return hasCode(error, ...FILE_ERRORS) ? new Refusal("conflict", `It failed: ${messageOf(error)}`) : error;
}

/** Returns a queue in which work with the same key runs in order, one piece at a time. */
function oneAtATime(): <T>(key: string, work: () => Promise<T>) => Promise<T> {
  const last = new Map<string, Promise<void>>();
  return async (key, work) => {
    const before = last.get(key);
    const { promise, resolve } = Promise.withResolvers<void>();
    last.set(key, promise);
    try {
      await before;
      return await work();
    } finally {
      resolve();
      if (last.get(key) === promise) last.delete(key);
    }
  };
}
