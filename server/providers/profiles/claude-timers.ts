// The wake-ups that Claude Code sets itself. They live in its process, so each is a task, which keeps the worker.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { type DriverEvent, TOOL_TIMEOUT_MS } from "../driver.ts";

/** Claude keeps one wake-up at a time, beside any number of cron jobs. */
const WAKEUP = "wakeup";
/** Claude ends a recurring job after seven days, with one last run. */
const RECURRING_LIFETIME_MS = 8 * 24 * 3600_000;
const FIRING_MARGIN_MS = 5000;

const callSchema = z.discriminatedUnion("toolName", [
  z.object({
    toolName: z.literal("ScheduleWakeup"),
    toolResponse: z.object({ scheduledFor: z.number(), stopped: z.boolean().optional() }),
  }),
  z.object({
    toolName: z.literal("CronCreate"),
    toolResponse: z.object({
      id: z.string(),
      humanSchedule: z.string(),
      recurring: z.boolean(),
      nextFireAt: z.number().optional(),
    }),
  }),
  z.object({ toolName: z.literal("CronDelete"), toolResponse: z.object({ id: z.string() }) }),
]);

/** Returns a reader for one session's updates. */
export function watchTimers(emit: (event: DriverEvent) => void): (update: SessionUpdate) => void {
  const timers = new Map<string, { id: string; expiry: Timer }>();

  function end(name: string, status: "done" | "stopped"): void {
    const timer = timers.get(name);
    if (!timer) return;
    timers.delete(name);
    clearTimeout(timer.expiry);
    emit({ type: "task", id: timer.id, task: { status } });
  }

  function begin(name: string, title: string, endsAt: number): void {
    end(name, "stopped");
    const id = crypto.randomUUID();
    const waitMs = Math.min(endsAt + FIRING_MARGIN_MS - Date.now(), TOOL_TIMEOUT_MS);
    timers.set(name, { id, expiry: setTimeout(end, waitMs, name, "done").unref() });
    emit({ type: "task", id, task: { kind: "timer", title } });
  }

  function beginOnce(name: string, at: number): void {
    const when = new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
    begin(name, `Wakes on ${when}`, at);
  }

  return (update) => {
    if (update.sessionUpdate !== "tool_call_update") return;
    const call = callSchema.safeParse(update._meta?.claudeCode).data;
    if (call?.toolName === "CronDelete") end(call.toolResponse.id, "stopped");
    if (call?.toolName === "ScheduleWakeup") {
      const { scheduledFor, stopped } = call.toolResponse;
      if (stopped) end(WAKEUP, "stopped");
      else beginOnce(WAKEUP, scheduledFor);
    }
    if (call?.toolName === "CronCreate") {
      const { id, humanSchedule, recurring, nextFireAt } = call.toolResponse;
      if (!recurring && nextFireAt) beginOnce(id, nextFireAt);
      else begin(id, humanSchedule, Date.now() + RECURRING_LIFETIME_MS);
    }
  };
}
