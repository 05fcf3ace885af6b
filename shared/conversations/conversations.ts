import type { Retry } from "../agents/agent.ts";
import type { PullRequestSummary } from "../features/shipping.ts";
import type { TurnSettings } from "./commands.ts";
import type { Mode } from "./modes.ts";

export type ConversationState = "idle" | "working" | "waiting" | "failed";
export type TurnOutcome = "finished" | "stopped" | "failed" | "interrupted";

/** What a silent turn waits for: the agent's first output, its model, or one of its tools. */
export type StalledOn = "idle" | "model" | "tool";

/** Why queued messages wait for the owner to let them go on. */
export type QueueHold = "stopped" | "failed" | "folder_missing" | "undone" | "restored";

export interface Turn extends TurnSettings {
  id: string;
  mode: Mode;
  startedAt: string;
  /** Up to ten seconds behind the transcript. An answer and the host's waking count as output. */
  lastOutputAt: string;
  /** Set when it has been silent for too long, to what it is waiting for. */
  stalled?: StalledOn;
  /** Set while its model keeps failing. Never together with `stalled`. */
  retrying?: Retry;
  stopping: boolean;
  /** Its running tool call, or else its to-do in progress. Up to two seconds behind. */
  doing?: string;
  /** Its to-dos, while some are left. */
  progress?: { done: number; of: number };
}

export interface TerminalSession {
  /** `waiting` is for a prompt that has no card, and can be answered only in the terminal. */
  state: ConversationState;
  /** The start of what that prompt asks, if the agent says. */
  waitsFor?: string;
  /** False if its program cannot be ended without ending other sessions. */
  canTakeOver: boolean;
  /** Notifications wait until then, for someone at the desk. Each new state or request sets it anew. */
  quietUntil: string;
}

export interface ChangeCounts {
  files: number;
  added: number;
  removed: number;
}

export interface Conversation {
  id: string;
  title: string;
  provider: string;
  providerLabel: string;
  cwd: string;
  /** The main folder of its repository, or else its own folder. */
  project: string;
  /** As of its last turn. */
  branch?: string;
  /** If it works in a worktree of Beckon's: the folder that the worktree was made for. */
  sourceCwd?: string;
  /** If its agent has entered a worktree of its own: the folder that it came from. */
  movedFrom?: string;
  /** Its branch's, as last seen. */
  pullRequest?: PullRequestSummary;
  /** Its own work that its base branch lacks, as of its last turn, undo or job. Missing if there is none. */
  changes?: ChangeCounts;
  /** The start of its last reply as plain text, or why its last turn did not finish. */
  lastWords?: string;
  /** Set if its last turn did not finish. */
  cutShort?: Exclude<TurnOutcome, "finished">;
  /** What its jobs and previews serve now: a port, as ":5173", or the label of a folder's preview. */
  servers?: string[];
  mode: Mode;
  model?: string;
  effort?: string;
  state: ConversationState;
  openCards: number;
  /** Its agent was started elsewhere: it asks, but cannot be prompted. */
  attached: boolean;
  archived: boolean;
  group?: string;
  /** The conversation on this relay whose agent started it. */
  parentId?: string;
  startedByAgent: boolean;
  /** Whether its agent may start others. Off at first for one that an agent started. */
  mayStart: boolean;
  /** Its agent has declared tools only, those of `loop`. */
  guarded: boolean;
  loop?: string;
  /** It is open in the agent's own terminal program. Messages wait until it is back. */
  lent: boolean;
  /** Set while it is lent to a terminal whose hooks report to Beckon. */
  terminal?: TerminalSession;
  /** A turn has ended since the owner last looked. */
  unread: boolean;
  /** Since its last turn, the owner has marked it as reviewed or merged its work. */
  reviewed: boolean;
  /** Whether a message can enter the running turn. */
  canSteer: boolean;
  turn?: Turn;
  /** A usage limit holds the queue until then. */
  pausedUntil?: string;
  hold?: QueueHold;
  /** How many background commands, sub-agents and timers its agent has running. */
  runningTasks: number;
  createdAt: string;
  activityAt: string;
}

/** An archived conversation gives up its worktree, so the relay refuses whatever needs its files. */
export function isFolderAway({ archived, sourceCwd }: Conversation): boolean {
  return archived && sourceCwd !== undefined;
}

export interface FolderListing {
  path: string;
  parent?: string;
  /** The owner's home folder, which `~` stands for. */
  home: string;
  folders: { name: string; path: string }[];
}
