import type { Card } from "../cards/cards.ts";

/** What a push service takes, less the room that encryption needs. */
export const PUSH_BYTES = 3993;

export const pushTopics = ["questions", "plans", "finished", "failed", "checks"] as const;
export type PushTopic = (typeof pushTopics)[number];

export interface PushPreferences {
  /** `questions` covers approvals too. */
  topics: PushTopic[];
  hideText: boolean;
}

export interface PushStatus {
  /** The relay's VAPID key, in base64url. */
  publicKey: string;
  /** This device's, if it has opted in. */
  subscription?: PushPreferences & {
    endpoint: string;
    /** The push service no longer knows it: the device must drop it and subscribe afresh. */
    gone: boolean;
    /** Why the last push failed. */
    problem?: string;
  };
}

export interface PushedCard {
  id: string;
  conversationId: string;
  /** The peer that holds the card, unless it is the relay that sent the push. */
  machineId?: string;
  /** Labels that one press may answer with, the most wanted first. */
  buttons: string[];
  takesReply: boolean;
  /** Of the event that opened it, in the log of the relay that holds it. */
  cursor?: number;
  /** Left out if it does not fit, or the device hides text. */
  whole?: Card;
}

export interface PushNotification {
  type: "show";
  /** A card's id, or a turn's. */
  tag: string;
  title: string;
  body: string;
  /** Where a tap leads. */
  path: string;
  openCards: number;
  card?: PushedCard;
}

/** What a service worker gets. Apple's service gets it as `notification.data` of a declarative message. */
export type PushMessage = PushNotification | { type: "clear"; tag: string; openCards: number };

/** Where a notification leads. */
export function conversationPath(conversationId: string, cardId?: string): string {
  return cardId ? `/c/${conversationId}?card=${cardId}` : `/c/${conversationId}`;
}

export function withoutButtons(message: PushNotification): PushNotification {
  return { ...message, card: message.card && { ...message.card, buttons: [], takesReply: false } };
}
