// A schedule as the owner sees it. A run's state is read from its conversation, so it cannot go stale.
import type { ScheduleRun, ScheduleSummary } from "../../../shared/features/schedules.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { plainWords } from "../../../shared/text/plain-words.ts";
import { iso } from "../../platform/store/time.ts";
import { holdOf, type ScheduleDeps } from "./deps.ts";
import { obstacleOf, progressOfLastRun } from "./firing.ts";
import type { RunRow, Schedule } from "./schedule-table.ts";

const DETAIL_CHARACTERS = 200;

export function summarize(deps: ScheduleDeps, schedule: Schedule): ScheduleSummary {
  const { id, title, text, cron, timeZone, everyMinutes, conversationId, fresh, setter, nextAt } = schedule;
  const hold = holdOf(deps, schedule);
  const progress = progressOfLastRun(deps, schedule);

  function describe(run: RunRow): ScheduleRun {
    const result = { id: run.id, at: iso(run.at), ...resultOf(deps, run) };
    const goesOn = run.id === schedule.lastPrompt && (progress === "working" || progress === "waiting");
    return goesOn ? { ...result, state: progress } : result;
  }

  return {
    id,
    title: title ?? undefined,
    text,
    cron: cron ?? undefined,
    timeZone: timeZone ?? undefined,
    everyMinutes: everyMinutes ?? undefined,
    conversationId: conversationId ?? undefined,
    conversationTitle: deps.conversations.find(conversationId ?? "")?.title,
    fresh: fresh ?? undefined,
    setBy: setter ? deps.agentRules.nameOf(setter) : undefined,
    nextAt: nextAt === null ? undefined : iso(nextAt),
    held: hold !== undefined,
    problem: hold ?? obstacleOf(deps, schedule),
    runs: deps.table.runs(id).map(describe),
  };
}

function resultOf(
  { conversations }: ScheduleDeps,
  { id, miss, reason }: RunRow,
): Omit<ScheduleRun, "id" | "at"> {
  if (miss) return { state: miss, detail: reason ?? undefined };
  const prompt = conversations.read.message(id);
  if (!prompt) return { state: "deleted" };
  const { conversationId } = prompt;
  const turn = conversations.read.turn(id);
  if (turn?.outcome) {
    const detail = turn.outcome === "finished" ? plainWords(turn.closingText) : turn.closingText;
    return { conversationId, state: turn.outcome, detail: oneLine(detail, DETAIL_CHARACTERS) || undefined };
  }
  if (turn) return { conversationId, state: "working" };
  if (prompt.state !== "queued") return { conversationId, state: "stopped" };
  const { hold } = conversations.get(conversationId);
  const held =
    hold === "folder_missing" ? "Its folder is missing." : "It waits until you let its queue go on.";
  return { conversationId, state: "queued", detail: hold && held };
}
