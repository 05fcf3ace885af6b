// The two ways to a relay that acts: straight to this one, or over HTTP to a peer.
import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { type Caller, createRoutes } from "../../platform/http/routes.ts";
import { callPeer } from "../peers/client.ts";
import { type PeerRow, THIS_RELAY } from "../peers/peer-table.ts";
import type { TeamworkDeps } from "./deps.ts";
import { inspectAction, runAction } from "./execute.ts";
import { asFailure, Failure, failureCodes } from "./failure.ts";
import { checkAccess } from "./gates.ts";
import { readFeed } from "./watches/feed.ts";
import { type Feed, type FeedRequest, feedRequestSchema, feedSchema } from "./watches/feed-schema.ts";
import {
  type ActionRequest,
  actionRequestSchema,
  LONGEST_HOLD_MS,
  type Result,
  resultSchema,
  type Target,
  targetSchema,
} from "./wire.ts";

/** The caller's way to a relay, which may be its own. */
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
  message: z.string().transform((message) => message.slice(0, 2000)),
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

/** By its name or its host, however the agent spells it. */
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
  throw new Failure("UNKNOWN", `relay: there is none named "${typed.slice(0, 100)}". Use one of: ${known}.`);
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

/** What a peer's `Place` calls. */
export function peerActionRoutes(deps: TeamworkDeps) {
  async function answer(caller: Caller, act: (peer: PeerRow) => unknown): Promise<object> {
    const peer = deps.peers.requireByCredential(caller.id);
    try {
      const value = (await act(peer)) ?? null;
      // A held request may outlast the pairing.
      deps.peers.requireByCredential(caller.id);
      return { value };
    } catch (error) {
      if (!deps.peers.table.findByCredential(caller.id))
        throw new Refusal("unauthorized", "This relay was unpaired.");
      const failure = asFailure(error);
      if (!failure) throw error;
      return { failure: { code: failure.code, message: failure.message, details: failure.details } };
    }
  }

  function checkWatching(peer: PeerRow): void {
    const { agentSessions, teamwork } = deps.config.current();
    const granted = peer.level ?? "read";
    checkAccess({
      action: "subscribe",
      level: "read",
      agentSessions,
      ...teamwork,
      worksWhenDisabled: false,
      granted,
    });
  }

  return createRoutes("Peers")
    .post(
      "/peer/inspect",
      ({ body: actionRequest, caller, request: { signal } }) =>
        answer(caller, (peer) => inspectAction(deps, { request: actionRequest, peer, signal })),
      {
        access: "peer",
        body: actionRequestSchema,
        summary: "Describes the conversation that a `relay_tool` action would touch.",
      },
    )
    .post(
      "/peer/run",
      ({ body: actionRequest, caller, request: { signal } }) =>
        answer(caller, (peer) => runAction(deps, { request: actionRequest, peer, signal })),
      {
        access: "peer",
        body: actionRequestSchema,
        summary: "Runs a `relay_tool` action, once for each id.",
      },
    )
    .post(
      "/peer/feed",
      ({ body, caller, request }) =>
        answer(caller, async (peer) => {
          checkWatching(peer);
          const feed = await readFeed(deps, body, request.signal);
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
