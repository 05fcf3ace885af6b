import * as z from "zod";
import { scheduleLimits } from "../../../../shared/features/schedules.ts";
import { oneLine } from "../../../../shared/text/clip.ts";
import { count } from "../../../../shared/text/count.ts";
import { iso } from "../../../platform/store/time.ts";
import type { Schedule, Timing } from "../../schedules/schedule-table.ts";
import { checkCron, nextAfter } from "../../schedules/timing.ts";
import { type ActionContext, mutation, query } from "../action.ts";
import type { TeamworkDeps } from "../deps.ts";
import { Failure } from "../failure.ts";
import { findPromptable, findSession, ownTarget, targetOf } from "../sessions.ts";
import { clamped, flag, id, text } from "./fields.ts";

const MOST_SCHEDULES = 20;
const FURTHEST_DAYS = 366;
const PAST_TOLERANCE_MS = 60_000;

const isoTime = z.union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })]);
const scheduleInput = z.object({
  text: text(scheduleLimits.textCharacters),
  at: z
    .string("expected an ISO time with its zone, such as 2030-01-31T09:30:00+01:00")
    .trim()
    .refine((time) => isoTime.safeParse(time).success)
    .describe("ISO time with zone")
    .optional(),
  every_minutes: clamped(scheduleLimits.shortestMinutes, 10_080).optional(),
  cron: text(scheduleLimits.cronCharacters).optional(),
  tz: text(scheduleLimits.zoneCharacters).optional(),
  once: flag.optional(),
  title: text(scheduleLimits.titleCharacters).optional(),
  session: id.optional(),
});

type ScheduleInput = z.infer<typeof scheduleInput>;

export const schedule = mutation({
  hint: "a later or repeating prompt, to you by default. cron is in tz, else the owner's zone",
  input: scheduleInput,
  level: "prompt",
  freeOnOwnSession: true,
  relay: "optional",
  sendsPrompt: true,
  wakesCaller: true,
  // `inspect` runs again after approval, and would refuse a time that passed while the card waited. Checked here, such
  // a schedule fires at once.
  validate(_parts, { at, every_minutes, cron, tz, session }, { client }) {
    const refuse = (problem: string): Failure => new Failure("INVALID_INPUT", problem);
    const now = Date.now();
    if (!at && !every_minutes && !cron)
      throw refuse(`Give at, every_minutes or cron. It is now ${iso(now)}.`);
    if (cron && every_minutes) throw refuse("Give cron or every_minutes, not both.");
    if (tz && !cron) throw refuse("tz goes with cron. Put the zone of at in the time itself.");
    if (client.peerId && !session) throw refuse("session: required on another relay.");
    if (at && (Date.parse(at) < now - PAST_TOLERANCE_MS || Date.parse(at) > now + FURTHEST_DAYS * 86_400_000))
      throw refuse(`at: expected a time within the next ${FURTHEST_DAYS} days. It is now ${iso(now)}.`);
  },
  inspect(deps, { session, cron, tz = "UTC" }, context) {
    if (cron) checkCron(cron, tz);
    const row = findPromptable(deps, session ?? context.senderKey);
    const isFull = (id: string): boolean =>
      deps.schedules.table.of(id).filter(({ setter }) => setter).length >= MOST_SCHEDULES;
    if ([row.id, context.senderKey].some(isFull)) {
      throw new Failure(
        "SCHEDULE_LIMIT",
        `A session may have ${MOST_SCHEDULES} schedules. End some with unschedule.`,
      );
    }
    return targetOf(deps, row, context);
  },
  run({ schedules }, input, { id, sender, senderKey }, target) {
    const timing = timingOf(input, () => input.tz ?? schedules.defaultTimeZone(sender.timeZone));
    schedules.table.save({
      id,
      ...timing,
      conversationId: target.session,
      fresh: null,
      setter: senderKey,
      nextAt: timing.firstAt,
      lastPrompt: null,
      unattended: 0,
      hops: sender.hops,
      ceiling: target.session === senderKey ? null : target.mode,
      title: input.title ?? null,
      text: input.text,
    });
    return {
      summary: "It is scheduled. There is no need to wait.",
      schedule_id: id,
      nextFireAt: iso(timing.firstAt),
      tz: timing.timeZone ?? undefined,
    };
  },
});

function timingOf({ at, every_minutes, cron, once }: ScheduleInput, zone: () => string): Timing {
  const now = Date.now();
  const start = at ? Date.parse(at) : now + (every_minutes ?? 0) * 60_000;
  const timing = { cron: cron ?? null, timeZone: cron ? zone() : null, everyMinutes: every_minutes ?? null };
  const firstAt = cron ? (nextAfter({ ...timing, firstAt: start }, now) ?? start) : start;
  return once ? { cron: null, timeZone: null, everyMinutes: null, firstAt } : { ...timing, firstAt };
}

function describeSchedule({ schedules }: TeamworkDeps, each: Schedule): object {
  return {
    schedule_id: each.id,
    session: each.conversationId,
    setBy: each.setter ?? "owner",
    title: each.title ?? undefined,
    text: oneLine(each.text, 300),
    every_minutes: each.everyMinutes ?? undefined,
    cron: each.cron ?? undefined,
    tz: each.timeZone ?? undefined,
    nextFireAt: each.nextAt === null ? undefined : iso(each.nextAt),
    paused: each.nextAt === null || undefined,
    held: schedules.isHeld(each) || undefined,
  };
}

export const listSchedules = query({
  input: z.object({ session: id.optional() }),
  level: "read",
  relay: "optional",
  worksWhenDisabled: true,
  run(deps, { session }, { senderKey }) {
    const found = deps.schedules.table.of(session ? findSession(deps, session).id : senderKey);
    return {
      summary: `${count(found.length, "schedule")}.`,
      schedules: found.map((each) => describeSchedule(deps, each)),
    };
  },
});

export const unschedule = mutation({
  input: z.object({ schedule_id: id }),
  level: "read",
  relay: "optional",
  worksWhenDisabled: true,
  inspect(deps, { schedule_id }, context) {
    if (!context.peer) return ownTarget(deps, context);
    const { conversationId } = findEndable(deps, schedule_id, context);
    return targetOf(deps, findSession(deps, conversationId ?? ""), context);
  },
  run(deps, { schedule_id }, context) {
    const found = findEndable(deps, schedule_id, context);
    deps.schedules.end(found);
    return { summary: "It has ended.", schedule: describeSchedule(deps, found) };
  },
});

function findEndable(
  { schedules }: TeamworkDeps,
  scheduleId: string,
  { senderKey }: ActionContext,
): Schedule {
  const found = schedules.table.of(senderKey).find(({ id }) => id === scheduleId);
  if (!found)
    throw new Failure("NOT_FOUND", "No schedule with that id was set by you or fires into your session.");
  if (!found.setter) throw new Failure("FORBIDDEN", "That schedule is the owner's. Ask them to end it.");
  return found;
}
