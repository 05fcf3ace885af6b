// Answers the long poll of a peer that follows this relay.
import * as z from "zod";
import type { PeerCard } from "../../../shared/features/peers.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import type { Cards } from "../../core/cards/cards.ts";
import { VERSION } from "../../platform/config/version.ts";
import type { Batch } from "../../platform/store/event-log.ts";
import { migrations } from "../../platform/store/migrations.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import { PUSHES_AT_ONCE } from "./peer-pushes.ts";
import type { Peers, PeersOptions } from "./peers.ts";

export const LONGEST_HOLD_MS = 20_000;
export const CARDS_SHOWN = 200;
export const QUESTION_CHARACTERS = 300;

export const followRequestSchema = z.object({
  /** Of the last answer. The poll is held until there is something else to say. */
  digest: z.string().max(100).optional(),
  devicesKey: z.string().max(200).optional(),
  taken: z.array(z.string().max(100)).max(PUSHES_AT_ONCE),
});
export type FollowRequest = z.infer<typeof followRequestSchema>;

export async function answerFollower(
  peers: Peers,
  { store, events, credentials, cards }: PeersOptions,
  credentialId: string,
  { digest, devicesKey, taken }: FollowRequest,
  signal: AbortSignal,
) {
  const { table, grants, peerPushes, machines, following } = peers;
  const peer = peers.requireByCredential(credentialId);
  const deadline = performance.now() + LONGEST_HOLD_MS;

  function holdsGrant(): boolean {
    const credential = devicesKey && credentials.find(devicesKey);
    return credential ? credential.id === grants.credentialHere(peer.id) : false;
  }

  function read() {
    const current = table.findByCredential(credentialId);
    if (!current) throw new Refusal("unauthorized", "This relay was unpaired, or paired again.");
    const report = {
      version: VERSION,
      format: migrations.length,
      level: current.level,
      devices: holdsGrant(),
      cards: summarizeCards(cards),
      openCards: cards.countOpen(),
    };
    const pushes = report.devices ? peerPushes.waitingFor(peer.id) : [];
    return { ...report, digest: Bun.hash(JSON.stringify(report)).toString(36), pushes };
  }

  if (holdsGrant()) peerPushes.acknowledge(peer.id, taken);
  else if (grants.credentialHere(peer.id)) {
    // Both keys come from one pairing, so a peer that shows only the first has given up the second.
    store.commit(() => {
      grants.setHere(peer, undefined);
      peers.save(peer);
    });
  }
  // It is awake after all. Only a held poll prompts the question, so two relays cannot keep asking each other.
  if (digest && machines.reportOf(peer.id)?.health.online === false) void following.askNow(peer.id);

  let answer = read();
  while (answer.digest === digest && answer.pushes.length === 0 && performance.now() < deadline) {
    await nextBatch(
      events,
      mayChangeReport,
      AbortSignal.any([signal, peerPushes.nextStored()]),
      deadline - performance.now(),
    );
    if (signal.aborted) break;
    answer = read();
  }
  return answer;
}

function mayChangeReport({ relay }: Batch): boolean {
  return relay.some(({ event }) =>
    event.type === "changed"
      ? event.topic === "peers"
      : event.type.startsWith("card_") || event.type === "conversation_deleted",
  );
}

export function summarizeCards(cards: Cards): PeerCard[] {
  return cards
    .listOpen()
    .slice(-CARDS_SHOWN)
    .map(({ id, conversationId, conversationTitle, kind, question, createdAt }) => ({
      id,
      conversationId,
      conversationTitle,
      kind,
      question: oneLine(question, QUESTION_CHARACTERS),
      createdAt,
    }));
}
