import { limits } from "../../../../shared/http/limits.ts";
import { deriveId } from "../../../platform/store/commands.ts";
import type { TeamworkDeps } from "../deps.ts";
import type { Schedule } from "./schedule-table.ts";

const FULL_QUEUE_RETRY_MS = 60_000;

/** Fires the schedules that are due, and sets an alarm for the next. Call it whenever `isHeld` may have changed. */
export function fireDueSchedules(deps: TeamworkDeps): void {
  const { store, schedules, alarms } = deps;
  for (const schedule of schedules.all()) {
    if (schedule.nextAt <= Date.now() && !isHeld(deps, schedule)) store.commit(() => fire(deps, schedule));
  }
  const next = schedules.all().find((schedule) => !isHeld(deps, schedule));
  if (next) alarms.set("schedules", next.nextAt, () => fireDueSchedules(deps));
}

/** A schedule does not fire while agent sessions are off, or while its setter has reached the loop guard. */
export function isHeld({ config, gateState }: TeamworkDeps, { setter, conversationId }: Schedule): boolean {
  const { agentSessions, teamwork } = config.current();
  return !agentSessions || (setter !== conversationId && gateState.loopCount(setter) >= teamwork.loopGuard);
}

/** The first regular firing after `now`. Skipping the missed ones means that downtime causes one catch-up only. */
function nextOnGrid(firedFor: number, everyMinutes: number, now: number): number {
  const interval = everyMinutes * 60_000;
  return firedFor + (Math.floor((now - firedFor) / interval) + 1) * interval;
}

function fire(deps: TeamworkDeps, schedule: Schedule): void {
  const { schedules, gateState, conversations } = deps;
  const { id, conversationId, setter, nextAt, everyMinutes, hops, text } = schedule;
  const isFull = conversations.read.waitingMessages(conversationId).length >= limits.queuedPrompts;
  if (isFull && !everyMinutes) {
    schedules.advance(id, Date.now() + FULL_QUEUE_RETRY_MS, null);
    return;
  }

  let { lastPrompt } = schedule;
  if (!isFull && !isWaiting(deps, lastPrompt)) {
    lastPrompt = deriveId(id, nextAt);
    conversations.send(conversationId, {
      id: lastPrompt,
      text,
      delivery: "queue",
      settings: {},
      origin: { kind: "schedule", scheduleId: id, title: schedule.title ?? undefined, hops },
      ceiling: schedule.ceiling ?? undefined,
    });
    if (setter !== conversationId) gateState.countPrompt(setter);
  }
  if (everyMinutes) schedules.advance(id, nextOnGrid(nextAt, everyMinutes, Date.now()), lastPrompt);
  else schedules.remove(id);
}

/** Removes a schedule, and cancels its last prompt if that is still queued. */
export function endSchedule(deps: TeamworkDeps, { id, conversationId, lastPrompt }: Schedule): void {
  deps.schedules.remove(id);
  if (lastPrompt && isWaiting(deps, lastPrompt)) deps.conversations.cancel(conversationId, lastPrompt);
}

function isWaiting({ conversations }: TeamworkDeps, promptId: string | null): boolean {
  return conversations.read.message(promptId ?? "")?.state === "queued";
}
