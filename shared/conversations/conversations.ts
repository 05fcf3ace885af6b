import type { Mode } from "./modes.ts";

export type ConversationState = "idle" | "working" | "waiting" | "failed";
export type TurnOutcome = "finished" | "stopped" | "failed" | "interrupted";

/** What a silent turn waits for: the agent's first output, its model, or one of its tools. */
export type StalledOn = "idle" | "model" | "tool";

/** Why queued messages wait for the owner to let them go on. */
export type QueueHold = "stopped" | "failed" | "folder_missing" | "restored";

export interface Turn extends TurnSettings {
  id: string;
  mode: Mode;
  startedAt: string;
  /** Up to ten seconds behind the transcript. An answer and the host's waking count as output. */
  lastOutputAt: string;
  /** Set when it has been silent for too long, to what it is waiting for. */
  stalled?: StalledOn;
  stopping: boolean;
}

export interface Conversation {
  id: string;
  title: string;
  provider: string;
  providerLabel: string;
  cwd: string;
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
  /** A turn has ended since the owner last looked. */
  unread: boolean;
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

/** Left out means unchanged. */
export interface TurnSettings {
  mode?: Mode;
  model?: string;
  effort?: string;
}

export interface NewConversation extends TurnSettings {
  id: string;
  provider: string;
  cwd: string;
  title?: string;
  guarded?: boolean;
  loop?: string;
}

export interface ConversationChanges extends TurnSettings {
  /** With one, a repeat of the request changes nothing. */
  id?: string;
  /** The last event that its sender had. If another has chosen a mode since, `mode` may only narrow it. */
  seen?: number;
  /** Only between turns. */
  cwd?: string;
  title?: string;
  archived?: boolean;
  /** Null takes it out of its group. */
  group?: string | null;
  mayStart?: boolean;
  unread?: boolean;
  /** Only between turns. */
  loop?: string;
}

export interface NewMessage extends TurnSettings {
  id: string;
  text: string;
  /** What to do while a turn runs. The default is `queue`. */
  delivery?: "steer" | "queue";
  /** The ids of uploads. With any, `text` may be empty. */
  attachments?: string[];
  /** The mode that its sender saw. The message runs no freer, whatever the conversation's mode has become. */
  shownMode?: Mode;
  /** Its sender saw the queue held, and means it to go ahead alone. */
  passesHold?: boolean;
  /** The id of the unanswered message that this one repeats. Each can be repeated once. */
  resends?: string;
}

export interface StopRequest {
  id: string;
  /** Only this turn is stopped, unless there is `seen`. */
  turnId?: string;
  /** The last event that its sender had. A later turn is stopped too, unless another has asked for work since. */
  seen?: number;
  /** Nothing more starts until the owner says so: no queued message, and no work of the agent's own. */
  hold?: boolean;
  /** Also ends the agent with its background tasks and timers. */
  tasks?: boolean;
}

export interface FolderListing {
  path: string;
  parent?: string;
  /** The owner's home folder, which `~` stands for. */
  home: string;
  folders: { name: string; path: string }[];
}
