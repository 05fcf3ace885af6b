// The two ways to a relay that acts: straight to this one, or over HTTP to a peer.
import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { type Caller, createRoutes } from "../../platform/http/routes.ts";
import { callPeer } from "../peers/client.ts";
import { type PeerRow, THIS_RELAY } from "../peers/peer-table.ts";
import type { Place } from "./action.ts";
import { asFailure, Failure, failureCodes } from "./failure.ts";
import { checkAccess } from "./gates.ts";
import { inspectOrder, runOrder } from "./host.ts";
import { LONGEST_HOLD_MS } from "./outcome.ts";
import type { Parts } from "./parts.ts";
import { readFeed } from "./watches/feed.ts";
import { feedRequestSchema, feedSchema } from "./watches/happenings.ts";
import { orderSchema, resultSchema, targetSchema } from "./wire.ts";

const failureSchema = z.object({
  code: z.enum(failureCodes).catch("CALL_FAILED"),
  message: z.string().transform((message) => message.slice(0, 2000)),
  details: z.record(z.string(), z.unknown()),
});

export function placeOf(parts: Parts, peerId: string | undefined): Place {
  const peer = peerId === undefined ? undefined : parts.peers.table.find(peerId);
  if (peer) return peerPlace(parts, peer);
  if (peerId !== undefined) throw unpaired();
  return {
    name: THIS_RELAY,
    inspect: async (order, signal) => inspectOrder(parts, { order, signal }),
    run: (order, signal) => runOrder(parts, { order, signal }),
    feed: (request, signal) => readFeed(parts, request, signal),
  };
}

/** By its name or its host, however the agent spells it. */
export function findPlace(parts: Parts, typed: string): Place {
  const name = typed.trim().replace(/^@/, "").normalize("NFKC").toLowerCase();
  const peers = parts.peers.table.all();
  const peer =
    peers.find((each) => each.name.toLowerCase() === name) ??
    peers.find(({ url }) => url && [url, new URL(url).host, new URL(url).hostname].includes(name));
  if (peer) return peerPlace(parts, peer);
  if ([THIS_RELAY, parts.peers.identity().name.toLowerCase()].includes(name))
    return placeOf(parts, undefined);
  const known = [THIS_RELAY, ...peers.map((each) => each.name)].join(", ");
  throw new Failure("UNKNOWN", `relay: there is none named "${typed.slice(0, 100)}". Use one of: ${known}.`);
}

function peerPlace({ peers }: Parts, { id, name }: PeerRow): Place {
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
    inspect: async (order, signal) =>
      (await ask("/peer/inspect", order, targetSchema.nullable(), signal)) ?? undefined,
    run: (order, signal) =>
      ask("/peer/run", order, resultSchema, signal, order.action === "wait" ? LONGEST_HOLD_MS : 0),
    feed: (request, signal) => ask("/peer/feed", request, feedSchema, signal, request.holdMs),
  };
}

function unpaired(): Failure {
  return new Failure("UNKNOWN", "That relay is no longer paired. See list_relays.");
}

/** What a peer's `Place` calls. */
export function placeRoutes(parts: Parts) {
  async function answer(caller: Caller, act: (peer: PeerRow) => unknown): Promise<object> {
    const peer = parts.peers.calling(caller.id);
    try {
      const value = (await act(peer)) ?? null;
      // A held request may outlast the pairing.
      parts.peers.calling(caller.id);
      return { value };
    } catch (error) {
      if (!parts.peers.table.holding(caller.id))
        throw new Refusal("unauthorized", "This relay was unpaired.");
      const failure = asFailure(error);
      if (!failure) throw error;
      return { failure: { code: failure.code, message: failure.message, details: failure.details } };
    }
  }

  function checkWatching(peer: PeerRow): void {
    const { agentSessions, teamwork } = parts.config.current();
    const granted = peer.level ?? "read";
    checkAccess({
      action: "subscribe",
      level: "read",
      agentSessions,
      ...teamwork,
      needsNoSwitch: false,
      granted,
    });
  }

  return createRoutes("Peers")
    .post(
      "/peer/inspect",
      ({ body: order, caller, request: { signal } }) =>
        answer(caller, (peer) => inspectOrder(parts, { order, peer, signal })),
      {
        access: "peer",
        body: orderSchema,
        summary: "Describes the conversation that a `relay_tool` action would touch.",
      },
    )
    .post(
      "/peer/run",
      ({ body: order, caller, request: { signal } }) =>
        answer(caller, (peer) => runOrder(parts, { order, peer, signal })),
      {
        access: "peer",
        body: orderSchema,
        summary: "Runs a `relay_tool` action, once for each id.",
      },
    )
    .post(
      "/peer/feed",
      ({ body, caller, request }) =>
        answer(caller, async (peer) => {
          checkWatching(peer);
          const feed = await readFeed(parts, body, request.signal);
          checkWatching(peer);
          return feed;
        }),
      {
        access: "peer",
        body: feedRequestSchema,
        summary: "A long poll for the events that a watch follows.",
      },
    );
}
