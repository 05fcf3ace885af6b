// Tracks the timers that Claude Code sets itself. They live in its process, so each is reported as a running
// task, which stops the relay from ending the idle worker.
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { type DriverEvent, TOOL_TIMEOUT_MS } from "../driver.ts";

/** Claude keeps one wake-up at a time, beside any number of cron jobs. */
const WAKEUP = "wakeup";
/** Claude ends a recurring job after seven days, with one last run. */
const RECURRING_LIFETIME_MS = 8 * 24 * 3600_000;
const FIRING_MARGIN_MS = 5000;
const REVIVED = "revived";
/**
 * A restored timer's schedule is unknown, so it counts as running for as long as it fires at least hourly.
 */
const REVIVED_LIFETIME_MS = 70 * 60_000;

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

const firingSchema = z.object({ message: z.object({ wakeup_source: z.string() }) });

export function watchTimers(emit: (event: DriverEvent) => void) {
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

  function noteMessage(params: unknown): void {
    if (!firingSchema.safeParse(params).success) return;
    // When Claude resumes a history, it restores that history's timers without reporting them.
    if (timers.size === 0)
      begin(REVIVED, "Set before its agent last started", Date.now() + REVIVED_LIFETIME_MS);
    else timers.get(REVIVED)?.expiry.refresh();
  }

  function noteUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate !== "tool_call_update") return;
    const call = callSchema.safeParse(update._meta?.claudeCode).data;
    if (call?.toolName === "CronDelete")
      end(timers.has(call.toolResponse.id) ? call.toolResponse.id : REVIVED, "stopped");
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
  }

  return {
    noteUpdate,
    /** Takes one of Claude's own messages. */
    noteMessage,
  };
}
