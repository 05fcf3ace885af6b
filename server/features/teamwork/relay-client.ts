// Sends requests to the relay that a call names: directly if it is this one, and over HTTP if it is a peer.

import * as z from "zod";
import { startOf } from "../../../shared/text/clip.ts";
import { callPeer } from "../peers/client.ts";
import { type PeerRow, THIS_RELAY } from "../peers/peer-table.ts";
import type { TeamworkDeps } from "./deps.ts";
import { inspectAction, runAction } from "./execute.ts";
import { Failure, failureCodes } from "./failure.ts";
import { readFeed } from "./watches/feed.ts";
import { type Feed, type FeedRequest, feedSchema } from "./watches/feed-schema.ts";
import {
  type ActionRequest,
  LONGEST_HOLD_MS,
  type Result,
  resultSchema,
  type Target,
  targetSchema,
} from "./wire.ts";

export interface RelayClient {
  name: string;
  /** Left out for this relay. */
  peerId?: string;
  inspect(request: ActionRequest, signal: AbortSignal): Promise<Target | undefined>;
  run(request: ActionRequest, signal: AbortSignal): Promise<Result>;
  feed(request: FeedRequest, signal: AbortSignal): Promise<Feed>;
}

const failureSchema = z.object({
  code: z.enum(failureCodes).catch("CALL_FAILED"),
  message: z.string().transform((message) => startOf(message, 2000)),
  details: z.record(z.string(), z.unknown()),
});

export function clientFor(deps: TeamworkDeps, peerId: string | undefined): RelayClient {
  const peer = peerId === undefined ? undefined : deps.peers.table.find(peerId);
  if (peer) return peerClient(deps, peer);
  if (peerId !== undefined) throw unpaired();
  return {
    name: THIS_RELAY,
    inspect: async (request, signal) => inspectAction(deps, { request, signal }),
    run: (request, signal) => runAction(deps, { request, signal }),
    feed: (request, signal) => readFeed(deps, request, signal),
  };
}

/** Finds a relay by name, host or URL. Case and a leading `@` do not matter. */
export function findClient(deps: TeamworkDeps, typed: string): RelayClient {
  const name = typed.trim().replace(/^@/, "").normalize("NFKC").toLowerCase();
  const peers = deps.peers.table.all();
  const peer =
    peers.find((each) => each.name.toLowerCase() === name) ??
    peers.find(({ url }) => url && [url, new URL(url).host, new URL(url).hostname].includes(name));
  if (peer) return peerClient(deps, peer);
  if ([THIS_RELAY, deps.peers.identity().name.toLowerCase()].includes(name))
    return clientFor(deps, undefined);
  const known = [THIS_RELAY, ...peers.map((each) => each.name)].join(", ");
  throw new Failure("UNKNOWN", `relay: there is none named "${startOf(typed, 100)}". Use one of: ${known}.`);
}

function peerClient({ peers }: TeamworkDeps, { id, name }: PeerRow): RelayClient {
  async function ask<Value>(
    path: string,
    body: unknown,
    value: z.ZodType<Value>,
    signal: AbortSignal,
    holdMs = 0,
  ): Promise<Value> {
    // Looked up each time: a card may wait for hours, and the owner may unpair meanwhile.
    const peer = peers.table.find(id);
    if (!peer) throw unpaired();
    const answer = z.union([z.object({ failure: failureSchema }), z.object({ value })]);
    const read = await callPeer(peer, { path, body, answer, holdMs, signal });
    if ("failure" in read) throw new Failure(read.failure.code, read.failure.message, read.failure.details);
    return read.value;
  }

  return {
    name,
    peerId: id,
    inspect: async (request, signal) =>
      (await ask("/peer/inspect", request, targetSchema.nullable(), signal)) ?? undefined,
    run: (request, signal) =>
      ask("/peer/run", request, resultSchema, signal, request.action === "wait" ? LONGEST_HOLD_MS : 0),
    feed: (request, signal) => ask("/peer/feed", request, feedSchema, signal, request.holdMs),
  };
}

function unpaired(): Failure {
  return new Failure("UNKNOWN", "That relay is no longer paired. See list_relays.");
}
