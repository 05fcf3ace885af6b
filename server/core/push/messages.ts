// What a notification says and offers. Pure.

import type { Card } from "../../../shared/cards/cards.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { checksInWords, isOpen } from "../../../shared/features/shipping.ts";
import {
  conversationPath,
  PUSH_BYTES,
  type PushMessage,
  type PushNotification,
  type PushTopic,
  withoutButtons,
} from "../../../shared/sync/push.ts";
import { clip } from "../../../shared/text/clip.ts";
import { count } from "../../../shared/text/count.ts";
import { RTL_LETTER } from "../../../shared/text/direction.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { plainWords } from "../../../shared/text/plain-words.ts";

/** Something to tell the owner, already cut to a notification's size. */
export interface PushContent {
  /** Missing on test and clearing pushes, which ignore the device's choice of topics. */
  topic?: PushTopic;
  urgency: "high" | "normal" | "low";
  expiresAt: number;
  notification: Omit<PushNotification, "openCards"> | { type: "clear"; tag: string };
}

const BUTTONS = 3;
const BUTTON_CHARACTERS = 120;
const TITLE_CHARACTERS = 80;
const BODY_CHARACTERS = 240;
/** What the smallest notification shows beside its buttons without cutting. */
const FULLY_SHOWN_CHARACTERS = 120;
const LIFETIME_MS = 12 * 3600_000;

const HIDDEN_TEXT: Record<PushTopic, string> = {
  questions: "An agent is waiting for you.",
  plans: "A plan is ready.",
  finished: "An agent has finished.",
  failed: "An agent has failed.",
  checks: "A pull request has a result from its checks.",
};

export function cardContent(card: Card, cursor: number): PushContent {
  const { id, conversationId, kind } = card;
  const isApproval = kind === "approval";
  const takesOnePress = kind === "question" && !card.form && !card.multiSelect;
  const labels = isApproval ? approvalButtons(card) : card.choices.map((choice) => choice.label);
  const buttons =
    takesOnePress || isApproval ? labels.filter((label) => [...label].length <= BUTTON_CHARACTERS) : [];
  return {
    topic: kind === "plan" ? "plans" : "questions",
    urgency: "high",
    expiresAt: card.expiresAt ? Date.parse(card.expiresAt) : Date.parse(card.createdAt) + LIFETIME_MS,
    notification: {
      type: "show",
      tag: id,
      title: clipLine(
        isApproval
          ? `${clipLine(revealInvisible(card.conversationTitle), 24)}: ${card.question}`
          : card.conversationTitle,
        TITLE_CHARACTERS,
      ),
      body: isApproval
        ? clipLine(card.detail || card.question, BODY_CHARACTERS)
        : plainWords(card.question, BODY_CHARACTERS),
      path: conversationPath(conversationId, id),
      card: {
        id,
        conversationId,
        buttons: buttons.slice(0, BUTTONS),
        takesReply: takesOnePress,
        cursor,
        whole: fitsInPush(card) ? card : undefined,
      },
    },
  };
}

/** Allow is offered only when the notification shows, to the character, what it allows. */
function approvalButtons({ detail = "", choices }: Card): string[] {
  const isDisguised = revealInvisible(detail).includes("\\u{");
  const showsAll = detail !== "" && clipLine(detail, FULLY_SHOWN_CHARACTERS) === detail && !isDisguised;
  return choices
    .filter(({ effect }) => effect === "deny" || (effect === "allow" && showsAll))
    .map(({ label }) => label);
}

interface EndedTurn {
  turnId: string;
  conversationId: string;
  title: string;
  topic: "finished" | "failed";
  summary: string;
}

export function turnContent(
  { turnId, conversationId, title, topic, summary }: EndedTurn,
  now: number,
): PushContent {
  const plain = topic === "finished" ? plainWords(summary) : summary;
  // Set apart, words that run from the right do not take their direction from the English before them.
  const words = RTL_LETTER.test(plain) ? `\u2068${plain}\u2069` : plain;
  const body = clipLine(
    `${topic === "finished" ? "Finished" : "Failed"}${words ? `: ${words}` : "."}`,
    BODY_CHARACTERS,
  );
  return {
    topic,
    urgency: "normal",
    expiresAt: now + LIFETIME_MS,
    notification: {
      type: "show",
      tag: turnId,
      title: clipLine(title, TITLE_CHARACTERS),
      body,
      path: conversationPath(conversationId),
    },
  };
}

/** Adds a line with the branch, the changed lines and the checks, as on the conversation's row. */
export function withResults(
  content: PushContent,
  { branch, changes, pullRequest }: Conversation,
): PushContent {
  const { notification } = content;
  const results = [
    branch && clipLine(branch, TITLE_CHARACTERS),
    changes &&
      (changes.added + changes.removed > 0
        ? `+${changes.added} −${changes.removed}`
        : count(changes.files, "file")),
    pullRequest && isOpen(pullRequest) && pullRequest.checksState && checksInWords[pullRequest.checksState],
  ].filter(Boolean);
  if (notification.type === "clear" || results.length === 0) return content;
  return {
    ...content,
    notification: { ...notification, body: `${notification.body}\n${results.join(" · ")}` },
  };
}

export function failureContent(
  { tag, title, summary, path }: { tag: string; title: string; summary: string; path: string },
  now: number,
): PushContent {
  const text = { title: clipLine(title, TITLE_CHARACTERS), body: clipLine(summary, BODY_CHARACTERS) };
  const notification = { type: "show", tag, ...text, path } as const;
  return { topic: "failed", urgency: "normal", expiresAt: now + LIFETIME_MS, notification };
}

export function checksContent(
  { id, title }: Conversation,
  summary: string,
  cursor: number,
  now: number,
): PushContent {
  const text = { title: clipLine(title, TITLE_CHARACTERS), body: clipLine(summary, BODY_CHARACTERS) };
  return {
    topic: "checks",
    urgency: "normal",
    expiresAt: now + LIFETIME_MS,
    notification: { type: "show", tag: `checks-${cursor}`, ...text, path: conversationPath(id) },
  };
}

/** For a terminal's prompt that has no card. */
export function waitingContent(
  { id, title, terminal }: Conversation,
  cursor: number,
  now: number,
): PushContent {
  const body = clipLine(
    `Waiting at the desk${terminal?.waitsFor ? `: ${terminal.waitsFor}` : "."}`,
    BODY_CHARACTERS,
  );
  const text = { title: clipLine(title, TITLE_CHARACTERS), body };
  return {
    topic: "questions",
    urgency: "high",
    expiresAt: now + LIFETIME_MS,
    notification: { type: "show", tag: `terminal-${cursor}`, ...text, path: conversationPath(id) },
  };
}

/** Whether it is reminded of, and taken back once it has been dealt with. */
export function awaitsOwner({ topic }: PushContent): boolean {
  return topic === "questions" || topic === "plans";
}

export function clearContent(cardId: string, now: number): PushContent {
  return { urgency: "low", expiresAt: now + LIFETIME_MS, notification: { type: "clear", tag: cardId } };
}

export function testContent(now: number): PushContent {
  const text = { title: "Beckon", body: "Notifications reach this device." };
  return {
    urgency: "high",
    expiresAt: now + 60_000,
    notification: { type: "show", tag: "test", ...text, path: "/" },
  };
}

export function pushMessageOf(
  { topic, notification }: PushContent,
  hideText: boolean,
  openCards: number,
): PushMessage {
  if (notification.type === "clear" || !hideText || !topic) return { ...notification, openCards };
  const hidden = { ...notification, title: "Beckon", body: HIDDEN_TEXT[topic], openCards };
  return withoutWholeCard(withoutButtons(hidden));
}

/** What is sent. `appleOrigin` is the app's, for a device whose pushes go through Apple. */
export function payloadOf(message: PushMessage, appleOrigin?: string): object {
  if (message.type === "clear") return message;
  const wrap = (each: PushNotification): object => (appleOrigin ? declarativePush(each, appleOrigin) : each);
  return fitsInPush(wrap(message)) ? wrap(message) : wrap(withoutWholeCard(message));
}

export function fitsInPush(payload: object): boolean {
  return Buffer.byteLength(JSON.stringify(payload)) <= PUSH_BYTES;
}

function withoutWholeCard(message: PushNotification): PushNotification {
  return { ...message, card: message.card && { ...message.card, whole: undefined } };
}

/**
 * The Declarative Web Push format. Safari shows it without the service worker, so it never counts as a silent
 * push. One that is `mutable` also wakes the service worker, which keeps its card.
 */
function declarativePush(message: PushNotification, origin: string): object {
  const { title, body, tag, path, openCards } = message;
  const mutable = message.card !== undefined;
  return {
    web_push: 8030,
    app_badge: openCards,
    mutable,
    // Safari 18.4 looks for those two in here, and later ones above.
    notification: {
      title,
      body,
      tag,
      navigate: origin + path,
      app_badge: openCards,
      mutable,
      data: withoutButtons(message),
    },
  };
}

/** Unlike `oneLine`, this keeps zero-width joiners, which emoji and Persian need. */
function clipLine(text: string, most: number): string {
  return clip(text.replace(/[\s\p{Cc}]+/gu, " ").trim(), most);
}
