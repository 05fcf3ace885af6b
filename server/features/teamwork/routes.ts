import type { WatchSummary } from "../../../shared/features/teamwork.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { type Caller, createRoutes } from "../../platform/http/routes.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { TeamworkDeps } from "./deps.ts";
import { inspectAction, runAction } from "./execute.ts";
import { asFailure } from "./failure.ts";
import { checkAccess } from "./gates.ts";
import { readFeed } from "./watches/feed.ts";
import { feedRequestSchema } from "./watches/feed-schema.ts";
import type { Watch } from "./watches/watch-table.ts";
import { actionRequestSchema } from "./wire.ts";

export function teamworkRoutes(deps: TeamworkDeps) {
  return ownerRoutes(deps).use(peerActionRoutes(deps));
}

/** Lists a conversation's watches and schedules, and ends a watch. */
function ownerRoutes(deps: TeamworkDeps) {
  const { watches, schedules, pendingNotices, peers } = deps;
  const titleOf = (id: string): string | undefined => deps.conversations.find(id)?.title;

  function summarizeWatch({ id, peerId, sessions, titles, events, lostAt }: Watch): WatchSummary {
    return {
      id,
      relay: peers.table.find(peerId ?? "")?.name,
      sessions:
        sessions === "all"
          ? sessions
          : sessions.map((each) => titleOf(each) ?? titles[each] ?? "a deleted session"),
      events,
      heldCount: pendingNotices.heldFor(id).count,
      linkLost: lostAt !== undefined,
    };
  }

  return createRoutes("Teamwork")
    .get(
      "/api/conversations/:id/teamwork",
      ({ params }) => {
        const { id } = deps.conversations.get(params.id);
        return {
          watches: watches.of(id).map(summarizeWatch),
          schedules: schedules.table.of(id).map(schedules.summarize),
        };
      },
      { access: "owner", summary: "`{watches, schedules}` of a conversation." },
    )
    .delete(
      "/api/watches/:id",
      ({ params }) => {
        watches.cancel(params.id);
        return { ok: true };
      },
      { access: "owner", summary: "Ends a watch." },
    );
}

/** The routes that a peer's `RelayClient` calls. A `Failure` is sent as a value, so that it keeps its code. */
function peerActionRoutes(deps: TeamworkDeps) {
  async function answer(caller: Caller, act: (peer: PeerRow) => unknown): Promise<object> {
    const peer = deps.peers.requireByCredential(caller.id);
    try {
      const value = (await act(peer)) ?? null;
      // The owner may have unpaired the relay while a long poll was open, so check again before answering.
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
      ({ body, caller, request: { signal } }) =>
        answer(caller, (peer) => inspectAction(deps, { request: body, peer, signal })),
      {
        access: "peer",
        body: actionRequestSchema,
        summary: "Checks a `relay_tool` action, and describes the conversation that it would change.",
      },
    )
    .post(
      "/peer/run",
      ({ body, caller, request: { signal } }) =>
        answer(caller, (peer) => runAction(deps, { request: body, peer, signal })),
      {
        access: "peer",
        body: actionRequestSchema,
        summary: "Runs a `relay_tool` action. A change is made once for each `callId`.",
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
        summary: "A long poll for the events after `cursor`, which watches read.",
      },
    );
}
