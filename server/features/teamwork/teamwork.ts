import { withoutOutsideText } from "../../../shared/text/outside-text.ts";
import type { Batch } from "../../platform/store/event-log.ts";
import { isGrantOn } from "./approval-policy.ts";
import type { TeamworkDeps, TeamworkOptions } from "./deps.ts";
import { createGateState } from "./gate-state.ts";
import { mentions } from "./gates.ts";
import { createRelayTool } from "./relay-tool.ts";
import { teamworkRoutes } from "./routes.ts";
import { governSchedules } from "./schedule-rules.ts";
import { deliver } from "./watches/delivery.ts";
import { createPendingNotices } from "./watches/pending-notices.ts";
import { createPolling } from "./watches/polling.ts";
import { endWithNotice, recordOutage, recordRestart } from "./watches/record-notices.ts";
import { createWatchTable } from "./watches/watch-table.ts";

export function createTeamwork(options: TeamworkOptions) {
  const { store, events, alarms, peers, cards, conversations } = options;
  const gateState = createGateState(store, () => events.announce({ type: "changed", topic: "teamwork" }));
  const watches = createWatchTable(store, events);
  const pendingNotices = createPendingNotices(store, (watcher) =>
    store.afterCommit(() => deliverAt(watcher, 0), `notices-${watcher}`),
  );
  const deps: TeamworkDeps = { ...options, gateState, watches, pendingNotices };
  const polling = createPolling(deps);
  /** Watchers whose delivery must be tried again when their conversation next changes. */
  const blocked = new Set<string>();

  function deliverAt(watcher: string, at: number): void {
    alarms.set(`notices-${watcher}`, at, () => {
      store.commit(() => {
        const isBlocked = deliver(deps, watcher, (later) => deliverAt(watcher, later));
        if (isBlocked) blocked.add(watcher);
        else blocked.delete(watcher);
      });
    });
  }

  function onEvents({ relay }: Batch): void {
    for (const { event, conversationId } of relay) {
      if (event.type === "conversation" && conversationId && blocked.has(conversationId))
        deliverAt(conversationId, 0);
      const isRelevant = event.type === "changed" && ["teamwork", "settings", "peers"].includes(event.topic);
      if (isRelevant || event.type === "conversation_deleted") polling.sync();
    }
  }

  options.mcp.offer(createRelayTool(deps));
  governSchedules(deps);
  conversations.on.ownerMessage((conversationId, text) => {
    gateState.resetLoop(conversationId);
    for (const peer of peers.table.all())
      if (mentions(withoutOutsideText(text), peer)) gateState.setUnlocked(conversationId, peer.id, "owner");
  });
  conversations.on.archived((conversationId) => {
    watches.cancelAllOf(conversationId);
    pendingNotices.dropUnsent(conversationId);
    for (const card of cards.listAsks(0)) {
      const isUndelivered =
        card.conversationId === conversationId && "status" in card && card.delivery === "pending";
      if (isUndelivered) cards.close(cards.requestOf(card.id)?.id ?? "", "The conversation was archived.");
    }
  });
  peers.onUnpairing((peer) => {
    for (const watch of watches.on(peer.id)) endWithNotice(deps, watch, "The relays were unpaired.");
    options.approvals.revokeGrantsWhere((key) => isGrantOn(peer.id, key));
  });

  return {
    routes: teamworkRoutes(deps),
    start(): void {
      const now = Date.now();
      store.commit(() => {
        for (const watch of watches.on(undefined)) recordRestart(deps, watch, now);
        for (const watch of peers.table.all().flatMap(({ id }) => watches.on(id))) {
          recordOutage(deps, watch, now, "This relay was not running.");
        }
      });
      for (const watcher of pendingNotices.watchers()) deliverAt(watcher, 0);
      events.listen(onEvents);
      polling.sync();
    },
    stop: polling.stop,
  };
}
