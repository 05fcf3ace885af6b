import type { Card } from "../cards/cards.ts";

/** What a peer's agents may do, from the least to the most. */
export const levels = ["read", "prompt", "full"] as const;
export type Level = (typeof levels)[number];

export interface PeerHealth {
  online: boolean;
  version?: string;
  /** What this relay's agents may do there. */
  level?: Level;
  /** Why it is not online, and what to do. */
  problem?: string;
}

export interface Peer {
  id: string;
  /** What the owner writes after `@`. */
  name: string;
  /** Present if this relay can reach it. */
  url?: string;
  /** What its agents may do here. Present if it can reach this relay. */
  level?: Level;
  /** The result of the last check. */
  health?: PeerHealth;
}

export type PeerCard = Pick<
  Card,
  "id" | "conversationId" | "conversationTitle" | "kind" | "question" | "createdAt"
>;

export interface PeerCards {
  name: string;
  url: string;
  cards: PeerCard[];
  problem?: string;
}
