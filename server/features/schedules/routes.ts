import * as z from "zod";
import type { ScheduleSummary } from "../../../shared/features/schedules.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { runOnce } from "../../platform/store/commands.ts";
import { iso } from "../../platform/store/time.ts";
import type { ScheduleDeps } from "./deps.ts";
import {
  addSchedule,
  changeSchedule,
  cron,
  newScheduleSchema,
  scheduleChangesSchema,
  timeZone,
} from "./editing.ts";
import { endSchedule, overlapOf, startRun } from "./firing.ts";
import type { Schedule } from "./schedule-table.ts";
import { summarize } from "./summary.ts";
import { checkCron, nextTimes } from "./timing.ts";

const PREVIEWED_RUNS = 3;

export function scheduleRoutes(deps: ScheduleDeps) {
  const { store, table } = deps;

  function mustFind(id: string): Schedule {
    const schedule = table.find(id);
    if (!schedule) throw new Refusal("not_found", "There is no such schedule. It may have been deleted.");
    return schedule;
  }

  /** Answers with the schedule as it is now, also to a repeat. */
  function command(id: string, scheduleId: string, content: unknown, run: () => void): ScheduleSummary {
    runOnce(store, { id, content: ["schedule", scheduleId, content] }, () => {
      run();
      return null;
    });
    return summarize(deps, mustFind(scheduleId));
  }

  function runNow(schedule: Schedule): void {
    const overlap = overlapOf(deps, schedule);
    if (overlap) throw new Refusal("conflict", `${overlap} Try again once it has ended, or stop it.`);
    startRun(deps, schedule);
  }

  return createRoutes("Schedules")
    .get("/api/schedules", () => ({ schedules: table.all().map((each) => summarize(deps, each)) }), {
      access: "owner",
      summary: "`{schedules}`: yours and your agents', each with its `nextAt` and its last `runs`.",
    })
    .get(
      "/api/schedules/times",
      ({ query }) => {
        const zone = query.timeZone ?? deps.defaultTimeZone();
        checkCron(query.cron, zone, query.fresh);
        return { timeZone: zone, times: nextTimes(query.cron, zone, Date.now(), PREVIEWED_RUNS).map(iso) };
      },
      {
        access: "owner",
        query: z.object({ cron, timeZone: timeZone.optional(), fresh: z.stringbool().optional() }),
        summary:
          "`{timeZone, times}`: when a schedule with this `cron` would next run. With `fresh`, it must suit runs that each start a conversation.",
      },
    )
    .post("/api/schedules", ({ body }) => command(body.id, body.id, body, () => addSchedule(deps, body)), {
      access: "owner",
      body: newScheduleSchema,
      summary:
        "Makes a [schedule](schedules.md), whose id is `id`, and returns it. Give `conversationId` or `fresh`.",
    })
    .patch(
      "/api/schedules/:id",
      ({ params, body: { id, ...changes } }) =>
        command(id, params.id, changes, () => changeSchedule(deps, mustFind(params.id), changes)),
      {
        access: "owner",
        body: scheduleChangesSchema,
        summary: "Changes, pauses or resumes it. What is left out stays, in `fresh` too.",
      },
    )
    .post(
      "/api/schedules/:id/run",
      ({ params, body }) => command(body.id, params.id, "run", () => runNow(mustFind(params.id))),
      {
        access: "owner",
        body: z.object({ id: commandId }),
        summary: "Starts a run now, even while it is paused. Its times stay as they are.",
      },
    )
    .delete(
      "/api/schedules/:id",
      ({ params }) => {
        const schedule = table.find(params.id);
        if (schedule) store.commit(() => endSchedule(deps, schedule));
        return { ok: true };
      },
      { access: "owner", summary: "Ends a schedule, and cancels a run that is still queued." },
    );
}
