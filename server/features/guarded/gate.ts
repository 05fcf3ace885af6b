// Every call of a declared or MCP tool comes through here.
import { once } from "node:events";
import type { ToolContext, ToolResult } from "../../../shared/agents/tool.ts";
import { hasCode, messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { ApproveCall } from "../../core/approvals/approve-call.ts";
import type { Grants } from "../../core/approvals/grants.ts";
import type { Action, Result, Scene } from "./action.ts";
import type { CallLog, Note } from "./call-log.ts";
import { changeAction } from "./changes.ts";
import type { Memory } from "./memory.ts";
import { capped } from "./output.ts";
import { type Passage, pass } from "./passage.ts";
import { decide, isChange } from "./policy.ts";
import type { Rights } from "./rights.ts";

/** A tool as it is defined now, with its input. */
export interface Job {
  name: string;
  hash: string;
  /** Its MCP server, if a grant of that server covers it. */
  trustedOn?: string;
  prepare(scene: Scene): Promise<Action>;
}

/** Called each time that the action is prepared. It refuses if the tool has changed or is no longer allowed. */
type ResolveTool = (rights: Rights) => Promise<Job>;

export type Gate = ReturnType<typeof createGate>;

export interface GateNeeds {
  callLog: CallLog;
  grants: Grants;
  approveCall: ApproveCall;
  rightsOf(conversationId: string): Rights;
  isStopping(conversationId: string): boolean;
  memoryOf(conversationId: string): Memory;
  setScene(conversationId: string, rights: Rights): Promise<Omit<Scene, "signal" | "onSpawn">>;
  /** The name of the tool that reads on in a long result, if the conversation has it. */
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
  const { callLog, grants, approveCall } = needs;
  const entering = oneAtATime();
  /** A running command could swap a folder for a link between another call's look and its write. */
  const inProject = oneAtATime();
  const running = new Map<string, { conversationId: string; stop: AbortController }>();
  let closed = false;

  async function carryOut(
    context: ToolContext,
    note: Note,
    signal: AbortSignal,
    resolve: ResolveTool,
  ): Promise<Result> {
    const { callId, conversationId } = context;

    function passageOf(stage: Passage["stage"], prepare?: Job["prepare"]): Passage {
      const whileJudged: Passage["whileJudged"] = (use) =>
        inProject(needs.rightsOf(conversationId).root, async () => {
          const rights = needs.rightsOf(conversationId);
          const tool = await resolve(rights);
          const setting = await needs.setScene(conversationId, rights);
          const scene: Scene = { ...setting, signal, onSpawn: (tree) => callLog.noteProcess(callId, tree) };
          const action = await (prepare ?? tool.prepare)(scene);
          signal.throwIfAborted();
          if (needs.isStopping(conversationId)) throw STOPPED;
          const terms = rights.loops.map(({ overrides, grantedServers }) => ({
            overrides,
            serverGranted: grantedServers.includes(tool.trustedOn ?? ""),
          }));
          const ruling = decide({ ...action, terms, planning: rights.planning });
          return use({ tool, action, ruling, planning: rights.planning && ruling.because.some(isChange) });
        });
      return { stage, context, note, grants, approveCall, whileJudged };
    }

    const ran = await pass(passageOf("call"));
    const { changes = [] } = ran;
    if (changes.length === 0) return ran;
    const applied = await pass(passageOf("changes", (scene) => changeAction(changes, scene)));
    return { text: `${ran.text}\n${applied.text}`, isError: ran.isError || applied.isError, keepEnd: true };
  }

  async function enter(name: string, context: ToolContext, resolve: ResolveTool): Promise<ToolResult> {
    const { callId, conversationId, steps } = context;
    const finished = steps.get<ToolResult>("finished");
    if (finished) return finished;
    const note = callLog.noteFor(context, name);
    const stop = new AbortController();
    running.set(callId, { conversationId, stop });
    try {
      const result = await carryOut(context, note, stop.signal, resolve);
      stop.signal.throwIfAborted();
      if (!result.wasNotRun) note({ outcome: result.isError ? "failed" : "done" });
      const text = capped(result, needs.memoryOf(conversationId), needs.pagerFor(conversationId));
      // A second entry of this call may be waiting behind this one.
      if (steps.get("call started")) steps.set("finished", { text, isError: result.isError });
      return { text, isError: result.isError };
    } catch (error) {
      // No answer goes out, so that the caller asks the next relay.
      if (closed && !context.signal.aborted) await once(context.signal, "abort");
      if (closed || error === context.signal.reason) throw error;
      throw explained(error, note);
    } finally {
      running.delete(callId);
    }
  }

  return {
    call: (name: string, context: ToolContext, resolve: ResolveTool): Promise<ToolResult> =>
      entering(context.callId, () => enter(name, context, resolve)),
    /** Ends running calls: one, or all of a conversation. */
    abort(id: string): void {
      for (const [callId, { conversationId, stop }] of running) {
        if (id === callId || id === conversationId) stop.abort(STOPPED);
      }
    },
    /** Ends them all, and leaves their outcome unknown. */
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

/** Work with the same key runs in the order of its arrival, never together. */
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
