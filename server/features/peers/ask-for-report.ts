// One poll of a peer. Nothing in its answer is trusted: it is checked, cut to size, and stripped of unknown fields.
import * as z from "zod";
import type { Card } from "../../../shared/cards/cards.ts";
import { levels } from "../../../shared/features/peers.ts";
import { limits } from "../../../shared/http/limits.ts";
import { isRecord } from "../../../shared/is-record.ts";
import { pushTopics } from "../../../shared/sync/push.ts";
import { clip } from "../../../shared/text/clip.ts";
import { fitsInPush } from "../../core/push/messages.ts";
import { log } from "../../platform/config/log.ts";
import { callPeer, PeerFailure, SHORT_TIMEOUT_MS } from "./client.ts";
import type { Report } from "./machines.ts";
import { type PassedPush, PUSHES_AT_ONCE } from "./peer-pushes.ts";
import type { PeerRow } from "./peer-table.ts";
import { CARDS_SHOWN, type FollowRequest, LONGEST_HOLD_MS, QUESTION_CHARACTERS } from "./reporting.ts";

const text = (most: number) => z.string().transform((whole) => clip(whole, most));
const word = z.string().regex(/^[\w-]{1,100}$/);

const helloSchema = z.object({ version: z.string().max(100), level: z.enum(levels) });

const cardsSchema = z.object({
  cards: z
    .array(
      z.object({
        id: z.guid(),
        conversationId: z.guid(),
        conversationTitle: text(limits.titleCharacters),
        // A later version may have more kinds.
        kind: z.enum(["question", "approval", "plan"]).catch("question"),
        question: text(QUESTION_CHARACTERS),
        createdAt: z.iso.datetime(),
      }),
    )
    .max(CARDS_SHOWN),
});

const showSchema = z.object({
  topic: z.enum(pushTopics),
  urgency: z.enum(["high", "normal", "low"]),
  lifetimeMs: z.number(),
  title: text(100),
  body: text(500),
  path: z.string().regex(/^\/(c\/[\w/?=&-]{1,200}|schedules\/[\w-]{1,100})$/),
  card: z
    .object({
      id: z.guid(),
      conversationId: z.guid(),
      buttons: z.array(z.string().max(limits.labelCharacters)).max(3),
      takesReply: z.boolean(),
      cursor: z.int().min(0).optional(),
      // Only the device reads it, as it reads the same card from that peer's socket.
      whole: z
        .custom<Card>((card) => isRecord(card) && fitsInPush(card))
        .optional()
        .catch(undefined),
    })
    .optional(),
});
export type Show = z.infer<typeof showSchema>;

const answerSchema = z.object({
  ...helloSchema.shape,
  ...cardsSchema.shape,
  format: z.int(),
  openCards: z.int().min(0).max(100_000),
  devices: z.boolean(),
  digest: word,
  pushes: z
    .array(
      z.object({
        id: word,
        alertId: z.string().max(200),
        exceptDeviceId: z.string().max(100).optional(),
        // One that cannot be read counts as withdrawn, so that it does not hold up those behind it.
        show: showSchema
          .optional()
          .catch(() => void log("Dropped a push from a paired relay that could not be read.")),
      }),
    )
    .max(PUSHES_AT_ONCE),
});

interface Answer {
  report: Report;
  pushes: PassedPush[];
  /** Both are missing if the peer is from before `/peer/follow`. */
  digest?: string;
  devices?: boolean;
}

export async function askForReport(peer: PeerRow, body: FollowRequest, signal: AbortSignal): Promise<Answer> {
  const options = { timeoutMs: SHORT_TIMEOUT_MS, signal, keepalive: false };
  try {
    const holdMs = body.digest ? LONGEST_HOLD_MS : 0;
    const { version, level, format, cards, openCards, ...rest } = await callPeer(peer, {
      ...options,
      path: "/peer/follow",
      body,
      holdMs,
      answer: answerSchema,
    });
    return { ...rest, report: { health: { online: true, version, level }, format, cards, openCards } };
  } catch (error) {
    // It lacks the route, or speaks another form of it. Every version has the two routes below.
    const isOtherVersion =
      error instanceof PeerFailure &&
      error.kind === "refused" &&
      [undefined, 404, 422].includes(error.status);
    if (!isOtherVersion) throw error;
  }
  const hello = await callPeer(peer, { ...options, path: "/peer/hello", answer: helloSchema });
  const { cards } = await callPeer(peer, { ...options, path: "/peer/cards", answer: cardsSchema });
  return { pushes: [], report: { health: { online: true, ...hello }, cards, openCards: cards.length } };
}

/** A refused key alone proves nothing: another relay may be running at that address for a while. */
export async function isUnpaired(peer: PeerRow, relayId: string, signal: AbortSignal): Promise<boolean> {
  const answer = z.object({ unpaired: z.boolean() });
  const request = { path: "/peer/unpaired", body: { from: relayId, to: peer.id }, answer };
  try {
    return (await callPeer({ ...peer, key: null }, { ...request, timeoutMs: SHORT_TIMEOUT_MS, signal }))
      .unpaired;
  } catch (error) {
    if (error instanceof PeerFailure) return false;
    throw error;
  }
}
