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
  /** Whether its devices may control this relay. */
  devicesHere: boolean;
  /** Whether this relay's devices may control it. */
  devicesThere: boolean;
  /** As last heard. */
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

/** A peer that this relay can reach, as its devices see it. */
export interface Machine {
  id: string;
  name: string;
  url: string;
  /** Whether it lets this relay's devices show and control it, at `machinePath`. */
  devices: boolean;
  /** One that has not been heard from since this relay started keeps the state that it last had. */
  state: "online" | "asleep" | "other_version";
  /** Its open cards when it was last heard from. Empty if the app gets them from it directly: with `devices`, while it is online. */
  cards: PeerCard[];
}

/** This relay's name, and the other machines. */
export interface Machines {
  name: string;
  others: Machine[];
}

/** Goes before `/api` to reach a route of a peer that has granted `devices`. */
export function machinePath(id: string): string {
  return `/api/peers/${id}/relay`;
}
