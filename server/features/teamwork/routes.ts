import type { ScheduleSummary, WatchSummary } from "../../../shared/features/teamwork.ts";
import { mustFind } from "../../core/conversations/summary.ts";
import { type Route, route } from "../../platform/http/route.ts";
import { iso } from "../../platform/store/time.ts";
import type { Parts } from "./parts.ts";
import { endSchedule, isHeld } from "./schedules/firing.ts";
import type { Schedule } from "./schedules/schedule-table.ts";
import type { Watch } from "./watches/watch-table.ts";

/** What the owner sees of a conversation's watches and schedules. */
export function teamworkRoutes(parts: Parts): Route[] {
  const { store, watches, schedules, tidings, peers } = parts;
  const titleOf = (id: string): string | undefined => parts.conversations.parts.table.find(id)?.title;

  function summarizeWatch({ id, peerId, sessions, titles, events, lostAt }: Watch): WatchSummary {
    return {
      id,
      relay: peers.table.find(peerId ?? "")?.name,
      sessions: sessions === "all" ? sessions : sessions.map((each) => titleOf(each) ?? titles[each] ?? each),
      events,
      heldCount: tidings.heldFor(id).count,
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
      held: isHeld(parts, schedule),
    };
  }

  return [
    route("GET /api/conversations/:id/teamwork", {
      access: "owner",
      handle({ params }) {
        const { id } = mustFind(parts.conversations.parts, params.id);
        return {
          watches: watches.of(id).map(summarizeWatch),
          schedules: schedules.of(id).map(summarizeSchedule),
        };
      },
    }),
    route("DELETE /api/watches/:id", {
      access: "owner",
      handle({ params }) {
        watches.cancel(params.id);
        return { ok: true };
      },
    }),
    route("DELETE /api/schedules/:id", {
      access: "owner",
      handle({ params }) {
        const schedule = schedules.all().find(({ id }) => id === params.id);
        if (schedule) store.commit(() => endSchedule(parts, schedule));
        return { ok: true };
      },
    }),
  ];
}
