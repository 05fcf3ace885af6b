// A run in a new conversation holds a worktree until it is archived, so a schedule archives the ones left behind.
import { sectionOf } from "../../../shared/conversations/sections.ts";
import { scheduleLimits } from "../../../shared/features/schedules.ts";
import type { ScheduleDeps } from "./deps.ts";

export function archiveOldRuns(deps: ScheduleDeps, scheduleId: string): void {
  for (const id of deps.table.conversationsOf(scheduleId).slice(scheduleLimits.runsKept))
    if (!isInUse(deps, id)) deps.conversations.change(id, { archived: true });
}

function isInUse({ conversations, jobs, table }: ScheduleDeps, id: string): boolean {
  const conversation = conversations.get(id);
  const { lent, runningTasks, servers = [], pullRequest } = conversation;
  return (
    sectionOf(conversation, Date.now()) !== "earlier" ||
    lent ||
    pullRequest?.state === "open" ||
    pullRequest?.state === "draft" ||
    runningTasks + servers.length + jobs.runningIn(id).length + table.of(id).length > 0
  );
}
