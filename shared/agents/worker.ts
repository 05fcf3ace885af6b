// The wire between the relay and a worker: one JSON value a line, on the worker's unix socket.
// Commands and events are each numbered from 1, kept by their sender until acknowledged,
// and sent again after a reconnection. The receiver drops numbers that it has seen.
import * as z from "zod";
import type { ProjectPolicy } from "../approvals/projects.ts";
import type { Message } from "../conversations/message.ts";
import { type Mode, modes } from "../conversations/modes.ts";
import {
  agentFactsSchema,
  agentRequestSchema,
  type RequestOutcome,
  retrySchema,
  taskSchema,
  toolCallSchema,
} from "./agent.ts";

/** How to start one agent. Only `server/agents/providers` reads it. */
export interface Launch {
  /** Which profile drives it. */
  provider: string;
  label: string;
  /** Empty for an agent that runs elsewhere. */
  command: string[];
  /** The vendor's SDK, for a driver that speaks through one. */
  library?: string;
  /** The agent's whole environment. */
  env: Record<string, string>;
  /** Beckon's own folder for this provider. */
  folder: string;
  /** Values in `env` that must not show in an error or a log. */
  secrets?: string[];
  /** Beckon's tools are turned off. It is here so that a change of that setting replaces the worker. */
  toolless?: boolean;
  /** The agent may neither set timers of its own nor revive those in its history. */
  timersOff?: boolean;
  /** The agent's own tools, hooks and MCP servers are off. It gets Beckon's, and these instructions. */
  guard?: { instructions: string };
}

/** Where an agent's own history can be forked, to keep all up to the end of a turn. Only its driver reads `at`. */
const forkPointSchema = z.object({ sessionId: z.string(), cwd: z.string(), at: z.string() });
export type ForkPoint = z.infer<typeof forkPointSchema>;

/** What the agent of a forked or undone conversation is to know. */
export interface Inheritance {
  /** `unseen` is an account of what the transcript holds after that point, and is usually empty. */
  fork?: ForkPoint & { unseen: string };
  /** An account of the whole transcript, for when there is no `fork` or it fails. Empty if nothing was said. */
  account: string;
}

/** Written to a new worker's standard input, so that no secret shows in its arguments. */
export interface WorkerSpec {
  version: string;
  /** The worker listens here, then prints a line on standard output to say so. */
  socketPath: string;
  cwd: string;
  /** The folder of the files that the owner attaches to this conversation. */
  attachments?: string;
  /** Beckon's own folders. A sandbox hides `root` and `sockets`, but its agent's program may lie in `agents`. */
  home: { root: string; sockets: string; agents: string };
  launch: Launch;
  /** The agent's own id for the history to resume. */
  sessionId?: string;
  /** The folder in which that history began, if the agent has since entered a worktree of its own. */
  movedFrom?: string;
  /** In place of `sessionId`. */
  inheritance?: Inheritance;
  /** Where the bridge finds Beckon's tools. Left out, the agent gets none. */
  tools?: { controlSocket: string; token: string };
}

export interface PromptSettings {
  mode: Mode;
  model?: string;
  effort?: string;
  isProjectTrusted?: boolean;
  policy?: ProjectPolicy;
}

export type WorkerCommand =
  /** Sent only between turns, and always answered by one `turn_ended`. */
  | ({
      type: "prompt";
      turnId: string;
      /** For the model, after the message. */
      note?: string;
      /** The agent is started, but gets the prompt only after `go`. */
      waitsForGo?: boolean;
    } & PromptSettings &
      Message)
  /** Starts the agent ahead of its first prompt, unless its folder has yet to be trusted. Only ever a worker's first command. */
  | ({ type: "head_start" } & PromptSettings)
  | { type: "go"; turnId: string }
  /** Always answered by one `steered`. */
  | ({ type: "steer"; turnId: string; promptId: string } & Message)
  /** Takes a steer back if the agent does not have it yet. Its `steered` says which. */
  | { type: "withdraw"; promptId: string }
  /** The conversation's mode has changed. `modeAfterChange` says what that means for a running turn. */
  | { type: "mode"; mode: Mode; byOwner: boolean }
  | { type: "policy"; policy: ProjectPolicy }
  /** Until the next prompt, any work that the agent starts itself is stopped. */
  | { type: "hold" }
  | { type: "answer"; requestId: string; outcome: RequestOutcome }
  | { type: "stop_task"; stopId: string }
  /** Asks the agent to end the turn. The relay holds the deadline. */
  | { type: "stop"; turnId: string };

/** Names a transcript item. Unique within one worker. */
const key = z.string();

export const workerEventSchema = z.discriminatedUnion("type", [
  /** The agent is up. Sent again if either value changes. */
  z.object({ type: z.literal("session"), sessionId: z.string(), canSteer: z.boolean() }),
  /** Adds to the item with this key, or begins it. */
  z.object({ type: z.literal("text"), key, kind: z.enum(["agent", "thought"]), text: z.string() }),
  z.object({ type: z.literal("tool"), key, tool: toolCallSchema }),
  z.object({ type: z.literal("task"), key, task: taskSchema }),
  z.object({ type: z.literal("notice"), level: z.enum(["info", "warning", "error"]), text: z.string() }),
  /** It holds until the agent next says or does something. */
  z.object({ type: z.literal("retrying"), retry: retrySchema }),
  z.object({ type: z.literal("facts"), facts: agentFactsSchema }),
  /** `requestId` is a UUID. What the mode allows or refuses by itself is settled in the worker and never sent. */
  z.object({ type: z.literal("request"), requestId: z.string(), request: agentRequestSchema }),
  /** The agent has the answer, or it no longer waits for one. */
  z.object({ type: z.literal("request_closed"), requestId: z.string(), delivered: z.boolean() }),
  /** What the owner wrote with this answer will never reach the model. */
  z.object({ type: z.literal("words_untold"), requestId: z.string() }),
  /** The agent is being given the result of this call of a tool. */
  z.object({ type: z.literal("call_delivered"), callId: z.string() }),
  /** `taken: false` means that the agent certainly did not get it, so it may begin a turn of its own. */
  z.object({ type: z.literal("steered"), promptId: z.string(), taken: z.boolean() }),
  /** The agent has gone to work with no prompt. `turnId` is a UUID, and a `turn_ended` follows. */
  z.object({ type: z.literal("turn_started"), turnId: z.string(), mode: z.enum(modes) }),
  z.object({
    type: z.literal("turn_ended"),
    turnId: z.string(),
    outcome: z.enum(["finished", "stopped", "failed"]),
    /** Why it failed and what to do about it. */
    error: z.string().optional(),
    /** It ended before the agent was given the prompt. */
    unsent: z.boolean().optional(),
    /** It failed on a usage limit that lifts at this time. */
    limitResetsAt: z.string().optional(),
    /** Markdown for the plan card. No work on it has begun. */
    plan: z.string().optional(),
    /** The agent is gone or of no more use, so the next turn needs a new worker. */
    spent: z.boolean().optional(),
    forkPoint: forkPointSchema.optional(),
    /** The relay may hear of it much later. */
    endedAt: z.number().optional(),
  }),
  /** The agent has entered or left a worktree of its own, and now works in this folder. */
  z.object({ type: z.literal("moved"), cwd: z.string() }),
  /** The agent went away between turns. */
  z.object({ type: z.literal("agent_exited") }),
]);
export type WorkerEvent = z.infer<typeof workerEventSchema>;

export type RelayFrame =
  /** The first frame on a connection. The worker answers `hello`, then sends the events after `acked`. */
  | { type: "hello"; acked: number }
  | { type: "command"; number: number; command: WorkerCommand }
  | { type: "ack"; number: number };

export const workerFrameSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello"), version: z.string(), acked: z.number() }),
  /** The event is checked on its own, so that a bad one is skipped and does not block the rest. */
  z.object({ type: z.literal("event"), number: z.number(), event: z.unknown() }),
  z.object({ type: z.literal("ack"), number: z.number() }),
]);
export type WorkerFrame = z.infer<typeof workerFrameSchema>;

/**
 * Where a worker notes the frames that say "the agent has this answer", before the agent has it. Should worker
 * and relay both die, the next relay reads them there, and does not give that answer again.
 */
export function receiptsPath(socketPath: string): string {
  return `${socketPath}.receipts`;
}

/** Where a worker listens for its agent's hook, which asks whether a call must be put to Beckon. */
export function hookSocketPath(socketPath: string): string {
  return socketPath.replace(/\.sock$/, ".hook");
}
