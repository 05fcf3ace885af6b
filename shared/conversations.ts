import type { AgentFacts } from "./agent.ts";
import type { ItemPage, PromptStatus } from "./items.ts";
import type { Mode } from "./modes.ts";

export type ConversationState = "idle" | "working" | "waiting" | "failed";
export type TurnOutcome = "finished" | "stopped" | "failed" | "interrupted";

export interface Turn {
  id: string;
  startedAt: string;
  /** Up to ten seconds behind the transcript. */
  lastOutputAt: string;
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
  /** Whether a message can enter the running turn. */
  canSteer: boolean;
  turn?: Turn;
  /** A usage limit holds the queue until then. */
  pausedUntil?: string;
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
}

export interface NewMessage extends TurnSettings {
  id: string;
  text: string;
  /** What to do while a turn runs. The default is `queue`. */
  delivery?: "steer" | "queue";
}

export interface ConversationPage {
  /** Latest activity first. */
  conversations: Conversation[];
  nextCursor?: string;
}

export interface FolderListing {
  path: string;
  parent?: string;
  /** The owner's home folder, which `~` stands for. */
  home: string;
  folders: { name: string; path: string }[];
}

export interface ConversationsApi {
  "GET /api/conversations": {
    query: { limit?: number; cursor?: string; archived?: boolean };
    answer: ConversationPage;
  };
  "POST /api/conversations": { body: NewConversation; answer: Conversation };
  "GET /api/conversations/:id": { answer: Conversation };
  /** Archiving ends the turn and its cards, and empties the queue. A message brings it back. */
  "PATCH /api/conversations/:id": {
    body: TurnSettings & { title?: string; archived?: boolean };
    answer: Conversation;
  };
  "DELETE /api/conversations/:id": { answer: { ok: true } };
  "POST /api/conversations/:id/messages": { body: NewMessage; answer: { id: string; status: PromptStatus } };
  "DELETE /api/conversations/:id/messages/:messageId": { answer: { ok: true } };
  /** `before` is an item's id. */
  "GET /api/conversations/:id/items": { query: { limit?: number; before?: string }; answer: ItemPage };
  "GET /api/conversations/:id/facts": { answer: AgentFacts };
  "POST /api/conversations/:id/stop": {
    body: { id: string; turnId?: string };
    answer: { stopping: boolean };
  };
  /** The folders inside `path`, which may be typed loosely. Left out, it is the home folder. */
  "GET /api/folders": { query: { path?: string }; answer: FolderListing };
  "GET /api/folders/recent": { answer: { folders: string[] } };
}
