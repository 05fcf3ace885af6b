import type { AgentFacts, Task } from "../agents/agent.ts";
import type { Card, SettledCard } from "../cards/cards.ts";
import type { Conversation, TurnOutcome } from "../conversations/conversations.ts";
import type { Item, ItemPage, TurnEnd } from "../conversations/items.ts";
import type { Origin } from "../conversations/message.ts";
import type { Machines } from "../features/peers.ts";

/** Sent to every device. */
export type RelayEvent =
  | { type: "conversation"; conversation: Conversation }
  | { type: "conversation_deleted"; conversationId: string }
  | { type: "card_opened"; card: Card }
  /** An open approval's mode, marks or choices have changed. */
  | { type: "card_changed"; card: Card }
  /** Sent again whenever its `delivery` changes. */
  | { type: "card_settled"; card: SettledCard }
  /** `summary` is the start of the last reply, or why the turn failed. */
  | {
      type: "turn_ended";
      conversationId: string;
      turnId: string;
      outcome: TurnOutcome;
      summary: string;
      origin?: Origin["kind"];
    }
  /** A sub-agent or background command has begun or ended. */
  | { type: "task"; conversationId: string; taskId: string; task: Task }
  /** The checks of its pull request have all passed, or one has failed. */
  | { type: "checks_ended"; conversationId: string; summary: string }
  /** A terminal shows a prompt that no card can answer. */
  | { type: "terminal_waiting"; conversationId: string }
  | { type: "conversation_archived"; conversationId: string }
  /** Its files or commits may have changed. Sent once after each fetch of its changes, and otherwise never. */
  | { type: "files_changed"; conversationId: string }
  | { type: "machines"; machines: Machines }
  /** A list that is fetched when shown has changed. */
  | {
      type: "changed";
      topic:
        | "providers"
        | "devices"
        | "grants"
        | "projects"
        | "settings"
        | "previews"
        | "push"
        | "usage"
        | "teamwork"
        | "schedules"
        | "peers"
        | "tools"
        | "jobs"
        | "running_jobs"
        | "worktrees"
        | "shipping"
        | "hosting";
    };

/** Sent only to devices that have the conversation open. */
export type TranscriptEvent =
  /** Replaces the item with the same id. */
  | { type: "item"; item: Item }
  /** Replaces the whole transcript with its newest page, as after an undo. */
  | ({ type: "page" } & ItemPage)
  | { type: "append"; position: number; text: string }
  /** Replaces the `turnEnd` of the item at this position. */
  | { type: "turn_end"; position: number; turnEnd: TurnEnd }
  /** Replaces the keys that it holds. */
  | { type: "facts"; facts: AgentFacts };

export type LogEvent = RelayEvent | TranscriptEvent;
