import type { Batch } from "../../platform/store/event-log.ts";
import { createLedger } from "./ledger.ts";
import { mentions } from "./mentions.ts";
import type { Needs, Parts } from "./parts.ts";
import { placeRoutes } from "./places.ts";
import { createRelayTool } from "./relay-tool.ts";
import { teamworkRoutes } from "./routes.ts";
import { endSchedule, reviewSchedules } from "./schedules/firing.ts";
import { createScheduleTable } from "./schedules/schedule-table.ts";
import { deliver } from "./watches/delivery.ts";
import { createFollowing } from "./watches/following.ts";
import { abandon, noteRestart, noteSilence } from "./watches/gathering.ts";
import { createTidings } from "./watches/tidings.ts";
import { createWatchTable } from "./watches/watch-table.ts";

export type Teamwork = ReturnType<typeof createTeamwork>;

export function createTeamwork(needs: Needs) {
  const { store, events, alarms, peers, cards, conversations } = needs;
  const ledger = createLedger(store, () => events.announce({ type: "changed", topic: "teamwork" }));
  const watches = createWatchTable(store, events);
  const schedules = createScheduleTable(store, events);
  const tidings = createTidings(store, (watcher) =>
    store.afterCommit(() => deliverAt(watcher, 0), `tidings-${watcher}`),
  );
  const parts: Parts = { ...needs, ledger, watches, schedules, tidings };
  const following = createFollowing(parts);
  /** Watchers whose news waits for their queue to move. */
  const blocked = new Set<string>();

  function deliverAt(watcher: string, at: number): void {
    alarms.set(`tidings-${watcher}`, at, () => {
      store.commit(() => {
        const isBlocked = deliver(parts, watcher, (later) => deliverAt(watcher, later));
        if (isBlocked) blocked.add(watcher);
        else blocked.delete(watcher);
      });
    });
  }

  function review(): void {
    following.review();
    alarms.set("schedules", 0, () => reviewSchedules(parts));
  }

  function hear({ relay }: Batch): void {
    for (const { event, conversationId } of relay) {
      if (event.type === "conversation" && conversationId && blocked.has(conversationId))
        deliverAt(conversationId, 0);
      const isRelevant = event.type === "changed" && ["teamwork", "settings", "peers"].includes(event.topic);
      if (isRelevant || event.type === "conversation_deleted") review();
    }
  }

  needs.mcp.offer(createRelayTool(parts));
  conversations.on.ownerMessage((conversationId, text) => {
    ledger.resetLoop(conversationId);
    for (const peer of peers.table.all())
      if (mentions(text, peer)) ledger.setUnlocked(conversationId, peer.id, "owner");
  });
  conversations.on.archived((conversationId) => {
    watches.cancelAllOf(conversationId);
    tidings.dropUntold(conversationId);
    for (const schedule of schedules.of(conversationId)) endSchedule(parts, schedule);
    for (const card of cards.listAsks(0)) {
      const isUndelivered =
        card.conversationId === conversationId && "status" in card && card.delivery === "pending";
      if (isUndelivered) cards.close(cards.requestOf(card.id)?.id ?? "", "The conversation was archived.");
    }
  });
  peers.onUnpairing((peer) => {
    for (const watch of watches.on(peer.id)) abandon(parts, watch, "The relays were unpaired.");
  });

  return {
    routes: teamworkRoutes(parts).use(placeRoutes(parts)),
    start(): void {
      const now = Date.now();
      store.commit(() => {
        for (const watch of watches.on(undefined)) noteRestart(parts, watch, now);
        for (const watch of peers.table.all().flatMap(({ id }) => watches.on(id))) {
          noteSilence(parts, watch, now, "This relay was not running.");
        }
      });
      for (const watcher of tidings.watchers()) deliverAt(watcher, 0);
      events.listen(hear);
      review();
    },
    stop: following.stop,
  };
}
