import * as z from "zod";
import { oneLine } from "../../../../shared/text/clip.ts";
import { count } from "../../../../shared/text/count.ts";
import { iso } from "../../../platform/store/time.ts";
import { mutation, query } from "../action.ts";
import type { TeamworkDeps } from "../deps.ts";
import { Failure } from "../failure.ts";
import { endSchedule, isHeld } from "../schedules/firing.ts";
import type { Schedule } from "../schedules/schedule-table.ts";
import { findPromptable, findSession, ownTarget, targetOf } from "../sessions.ts";
import { clamped, flag, id, text } from "./fields.ts";

const MOST_SCHEDULES = 20;
const FURTHEST_DAYS = 366;
const PAST_TOLERANCE_MS = 60_000;

const isoTime = z.union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })]);
const scheduleInput = z.object({
  text: text(20_000),
  at: z
    .string("expected an ISO time with its zone, such as 2030-01-31T09:30:00+01:00")
    .trim()
    .refine((time) => isoTime.safeParse(time).success)
    .describe("ISO time with zone")
    .optional(),
  every_minutes: clamped(5, 10_080).optional(),
  once: flag.optional(),
  title: text(100).optional(),
  session: id.optional(),
});

export const schedule = mutation({
  hint: "a later or repeating prompt, to you by default",
  input: scheduleInput,
  level: "prompt",
  freeOnOwnSession: true,
  relay: "local",
  sendsPrompt: true,
  wakesCaller: true,
  // `inspect` runs again after approval, and would refuse a time that passed while the card waited. Checked here, such
  // a schedule fires at once.
  validate(_parts, input) {
    const refuse = (problem: string): Failure => new Failure("INVALID_INPUT", problem);
    const now = Date.now();
    if (!input.at && !input.every_minutes)
      throw refuse(`Give at, every_minutes or both. It is now ${iso(now)}.`);
    if (
      firstFiring(input) < now - PAST_TOLERANCE_MS ||
      firstFiring(input) > now + FURTHEST_DAYS * 86_400_000
    ) {
      throw refuse(`at: expected a time within the next ${FURTHEST_DAYS} days. It is now ${iso(now)}.`);
    }
  },
  inspect(deps, input, context) {
    const row = findPromptable(deps, input.session ?? context.sender.conversationId);
    if (
      [row.id, context.sender.conversationId].some((id) => deps.schedules.of(id).length >= MOST_SCHEDULES)
    ) {
      throw new Failure(
        "SCHEDULE_LIMIT",
        `A session may have ${MOST_SCHEDULES} schedules. End some with unschedule.`,
      );
    }
    return targetOf(deps, row, context);
  },
  run({ schedules }, input, { id, sender }, target) {
    const nextAt = firstFiring(input);
    schedules.add({
      id,
      conversationId: target.session,
      setter: sender.conversationId,
      nextAt,
      everyMinutes: input.once ? null : (input.every_minutes ?? null),
      lastPrompt: null,
      hops: sender.hops,
      ceiling: target.session === sender.conversationId ? null : target.mode,
      title: input.title ?? null,
      text: input.text,
    });
    return {
      summary: "It is scheduled. There is no need to wait.",
      schedule_id: id,
      nextFireAt: iso(nextAt),
    };
  },
});

function firstFiring({ at, every_minutes = 0 }: z.infer<typeof scheduleInput>): number {
  return at ? Date.parse(at) : Date.now() + every_minutes * 60_000;
}

function describeSchedule(deps: TeamworkDeps, each: Schedule): object {
  return {
    schedule_id: each.id,
    session: each.conversationId,
    setBy: each.setter,
    title: each.title ?? undefined,
    text: oneLine(each.text, 300),
    every_minutes: each.everyMinutes ?? undefined,
    nextFireAt: iso(each.nextAt),
    held: isHeld(deps, each) || undefined,
  };
}

export const listSchedules = query({
  input: z.object({ session: id.optional() }),
  level: "read",
  relay: "local",
  worksWhenDisabled: true,
  run(deps, { session }, { sender }) {
    const found = deps.schedules.of(findSession(deps, session ?? sender.conversationId).id);
    return {
      summary: `${count(found.length, "schedule")}.`,
      schedules: found.map((each) => describeSchedule(deps, each)),
    };
  },
});

export const unschedule = mutation({
  input: z.object({ schedule_id: id }),
  level: "read",
  relay: "local",
  worksWhenDisabled: true,
  inspect: (deps, _input, context) => ownTarget(deps, context),
  run(deps, { schedule_id }, { sender }) {
    const found = deps.schedules.of(sender.conversationId).find(({ id }) => id === schedule_id);
    if (!found)
      throw new Failure("NOT_FOUND", "No schedule with that id was set by you or fires into your session.");
    endSchedule(deps, found);
    return { summary: "It has ended.", schedule: describeSchedule(deps, found) };
  },
});
