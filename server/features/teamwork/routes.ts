import type { ScheduleSummary, WatchSummary } from "../../../shared/features/teamwork.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { iso } from "../../platform/store/time.ts";
import type { TeamworkDeps } from "./deps.ts";
import { endSchedule, isHeld } from "./schedules/firing.ts";
import type { Schedule } from "./schedules/schedule-table.ts";
import type { Watch } from "./watches/watch-table.ts";

/** What the owner sees of a conversation's watches and schedules. */
export function teamworkRoutes(deps: TeamworkDeps) {
  const { store, watches, schedules, pendingNotices, peers } = deps;
  const titleOf = (id: string): string | undefined => deps.conversations.find(id)?.title;

  function summarizeWatch({ id, peerId, sessions, titles, events, lostAt }: Watch): WatchSummary {
    return {
      id,
      relay: peers.table.find(peerId ?? "")?.name,
      sessions: sessions === "all" ? sessions : sessions.map((each) => titleOf(each) ?? titles[each] ?? each),
      events,
      heldCount: pendingNotices.heldFor(id).count,
      linkLost: lostAt !== undefined,
    };
  }

  function summarizeSchedule(schedule: Schedule): ScheduleSummary {
    const { id, title, text, conversationId, nextAt, everyMinutes } = schedule;
    return {
      id,
      title: title ?? undefined,
      text,
      conversationId,
      conversationTitle: titleOf(conversationId) ?? "",
      nextAt: iso(nextAt),
      everyMinutes: everyMinutes ?? undefined,
      held: isHeld(deps, schedule),
    };
  }

  return createRoutes("Teamwork")
    .get(
      "/api/conversations/:id/teamwork",
      ({ params }) => {
        const { id } = deps.conversations.get(params.id);
        return {
          watches: watches.of(id).map(summarizeWatch),
          schedules: schedules.of(id).map(summarizeSchedule),
        };
      },
      {
        access: "owner",
        summary: "`{watches, schedules}` of a conversation.",
      },
    )
    .delete(
      "/api/watches/:id",
      ({ params }) => {
        watches.cancel(params.id);
        return { ok: true };
      },
      {
        access: "owner",
        summary: "Ends a watch.",
      },
    )
    .delete(
      "/api/schedules/:id",
      ({ params }) => {
        const schedule = schedules.all().find(({ id }) => id === params.id);
        if (schedule) store.commit(() => endSchedule(deps, schedule));
        return { ok: true };
      },
      {
        access: "owner",
        summary: "Ends a schedule.",
      },
    );
}
