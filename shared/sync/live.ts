// The WebSocket at `/api/live?log=<id>&cursor=<n>`. A first visit leaves both out.
import type { AgentFacts } from "../agents/agent.ts";
import type { Card } from "../cards/cards.ts";
import type { ItemPage } from "../conversations/items.ts";
import type { ConversationPage } from "../conversations/listing.ts";
import type { Machines } from "../features/peers.ts";
import type { RelayEvent, TranscriptEvent } from "./events.ts";

/** The close code for a device or token that was revoked. */
export const CLOSE_REVOKED = 4401;

/** Replaces the list and the cards. If `log` differs from the client's, its transcript cursors are void too. */
export interface Snapshot extends ConversationPage {
  log: string;
  cursor: number;
  cards: Card[];
  machines?: Machines;
}

/** The first frame is always `snapshot` or `events`, and brings the client up to date. */
export type ServerFrame =
  | ({ type: "snapshot" } & Snapshot)
  | { type: "events"; cursor: number; events: RelayEvent[] }
  /** Answers `open` when its cursor is missing or too old: the newest items. */
  | ({ type: "transcript"; conversationId: string; cursor: number; facts: AgentFacts } & ItemPage)
  /** Answers `open` with what was missed, which may be nothing, and then follows the open conversation. */
  | { type: "transcript_events"; conversationId: string; cursor: number; events: TranscriptEvent[] }
  /** Answers `open` for a conversation that does not exist. */
  | { type: "missing"; conversationId: string }
  /** Stands in for any of those, when the relay cannot read its database. */
  | { type: "fault"; message: string }
  | { type: "pong" };

export type ClientFrame =
  /** Follows one transcript, or none. `cursor` is that of the last frame applied to this transcript. */
  | { type: "open"; conversationId: string | null; cursor?: number }
  /** On connecting, when visibility changes, and now and then while the owner is active. */
  | { type: "presence"; visible: boolean; idleMs: number; timeZone?: string }
  /** A visible page has drawn everything up to this `snapshot` or `events` frame. */
  | { type: "seen"; cursor: number }
  /** The relay closes a socket that is silent for two minutes. */
  | { type: "ping" };
