// Starting a schedule's runs. A run's prompt is queued in the transaction that moves the schedule on, so a relay that is
// killed at any moment neither loses nor repeats it.
import { isAbsolute } from "node:path";
import { type FreshConversation, nameOf } from "../../../shared/features/schedules.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { causeOf } from "../../platform/causes.ts";
import { log } from "../../platform/config/log.ts";
import { holdOf, isAgents, type ScheduleDeps } from "./deps.ts";
import { archiveOldRuns } from "./old-runs.ts";
import type { RunRow, Schedule } from "./schedule-table.ts";
import { nextAfter } from "./timing.ts";

const ONCE_RETRY_MS = 60_000;

/** Fires the schedules that are due, and sets an alarm for the next. Call it whenever a hold may have changed. */
export function fireDueSchedules(deps: ScheduleDeps): void {
  const { table, alarms } = deps;
  const timeOf = (each: Schedule): number | null => (holdOf(deps, each) ? null : each.nextAt);
  for (const schedule of table.all()) if ((timeOf(schedule) ?? Infinity) <= Date.now()) fire(deps, schedule);
  const times = table.all().flatMap((each) => timeOf(each) ?? []);
  if (times.length > 0) alarms.set("schedules", Math.min(...times), () => fireDueSchedules(deps));
}

function fire(deps: ScheduleDeps, schedule: Schedule): void {
  const { store, table } = deps;
  const next = nextAfter(schedule, Date.now());

  function miss(kind: RunRow["miss"], reason: string): void {
    const run = { id: crypto.randomUUID(), at: Date.now(), miss: kind, reason };
    const isNews = kind === "not_started" && table.runs(schedule.id)[0]?.miss !== kind;
    store.commit(() => {
      table.addRun(schedule.id, run);
      table.advance(schedule.id, next ?? Date.now() + ONCE_RETRY_MS);
      if (!isNews) return;
      const summary = `It could not start. ${reason}`;
      deps.pushFailure({ tag: run.id, title: nameOf(schedule), summary, path: `/schedules/${schedule.id}` });
    });
  }

  const overlap = overlapOf(deps, schedule);
  if (overlap) {
    miss("skipped", overlap);
    return;
  }
  try {
    store.commit(() => {
      startRun(deps, schedule);
      if (isAgents(schedule)) deps.agentRules.fired(schedule);
      if (next === undefined) table.remove(schedule.id);
      else table.advance(schedule.id, next);
    });
  } catch (error) {
    if (!(error instanceof Refusal)) log("A schedule's run could not start", error);
    miss("not_started", error instanceof Refusal ? error.message : causeOf(error));
  }
}

const OVERLAPS = {
  queued: "The last run has not begun yet.",
  working: "The last run is still working.",
  waiting: "The last run is waiting for your answer.",
  limited: "The last run is waiting for a usage limit to lift.",
};

/** Why a run must not start now, if the last one is in its way. */
export function overlapOf(deps: ScheduleDeps, schedule: Schedule): string | undefined {
  if (deps.conversations.read.waitingMessages(schedule.conversationId ?? "").length >= limits.queuedPrompts)
    return `${limits.queuedPrompts} messages are waiting in its conversation.`;
  const progress = progressOfLastRun(deps, schedule);
  // An interval is how an agent polls. Its next prompt waits in the queue, so that no round is lost to a long turn.
  return progress && (schedule.cron || progress === "queued") ? OVERLAPS[progress] : undefined;
}

/** Undefined once it is over. A run goes on past its first turn, as after a plan, until another message has a turn. */
export function progressOfLastRun(
  { conversations }: ScheduleDeps,
  { id, lastPrompt }: Schedule,
): keyof typeof OVERLAPS | undefined {
  const { read } = conversations;
  const prompt = read.message(lastPrompt ?? "");
  if (!prompt) return undefined;
  if (prompt.state === "queued") return "queued";
  const { conversationId } = prompt;
  const { state, turn, pausedUntil } = conversations.get(conversationId);
  if (turn?.id !== lastPrompt) {
    const origin = read.lastOrigin(conversationId);
    if (origin?.kind !== "schedule" || origin.scheduleId !== id) return undefined;
    if (turn && read.item(conversationId, turn.id)?.kind === "user") return undefined;
  }
  if (state === "waiting" || state === "working") return state;
  return pausedUntil ? "limited" : undefined;
}

/** Why the conversation that it names can take no prompt. */
export function obstacleOf({ conversations }: ScheduleDeps, schedule: Schedule): string | undefined {
  if (schedule.fresh) return undefined;
  const conversation = conversations.find(schedule.conversationId ?? "");
  if (!conversation) return "Its conversation was deleted. Choose another.";
  if (conversation.archived) return "Its conversation is archived. Unarchive it, or choose another.";
  return conversation.attached
    ? "That agent was started elsewhere, so it cannot be prompted here."
    : undefined;
}

/** Runs inside the caller's transaction, and throws if the run cannot start. */
export function startRun(deps: ScheduleDeps, schedule: Schedule): void {
  const { id: scheduleId, fresh, setter, title, text, hops, ceiling } = schedule;
  const obstacle = obstacleOf(deps, schedule);
  if (obstacle) throw new Refusal("conflict", obstacle);
  const id = crypto.randomUUID();
  deps.conversations.send(
    fresh ? startConversation(deps, schedule, fresh) : (schedule.conversationId ?? ""),
    {
      id,
      text,
      delivery: "queue",
      settings: {},
      origin: {
        kind: "schedule",
        scheduleId,
        title: title ?? undefined,
        hops,
        byOwner: !setter || undefined,
      },
      ceiling: ceiling ?? undefined,
    },
  );
  deps.table.addRun(scheduleId, { id, at: Date.now(), miss: null, reason: null });
}

function startConversation(
  deps: ScheduleDeps,
  schedule: Schedule,
  { base, ...settings }: FreshConversation,
): string {
  const { conversations, providers, table } = deps;
  // An agent that cannot start would leave a failed conversation and a worktree behind at every run.
  providers.launch(settings.provider);
  const id = crypto.randomUUID();
  const timeZone = schedule.timeZone ?? undefined;
  const day = new Date(Date.now()).toLocaleDateString("en", { month: "short", day: "numeric", timeZone });
  conversations.create({
    id,
    ...settings,
    title: `${nameOf(schedule)}, ${day}`,
    guarded: settings.loop !== undefined,
    // An agent in the cloud has a copy of the repository to itself.
    worktree: isAbsolute(settings.cwd) && { base },
  });
  table.addConversation(schedule.id, id);
  archiveOldRuns(deps, schedule.id);
  return id;
}

/** Removes a schedule, and cancels its last prompt if that is still queued. */
export function endSchedule({ table, conversations }: ScheduleDeps, { id, lastPrompt }: Schedule): void {
  table.remove(id);
  const prompt = conversations.read.message(lastPrompt ?? "");
  if (lastPrompt && prompt?.state === "queued") conversations.cancel(prompt.conversationId, lastPrompt);
}
