import type { Providers } from "../../agents/providers/providers.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { Schedule, ScheduleTable } from "./schedule-table.ts";

export interface SchedulesOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  conversations: Conversations;
  jobs: Pick<Jobs, "runningIn">;
  providers: Pick<Providers, "has" | "launch" | "resolveCwd">;
  /** Throws a Refusal unless a worktree of this repository could start from `base`, or else from its head. */
  checkBase(cwd: string, base: string | undefined): void;
  /** Pushes a failure that belongs to no turn. It joins the caller's transaction. */
  pushFailure(failure: { tag: string; title: string; summary: string; path: string }): void;
}

export type AgentSchedule = Schedule & { setter: string };

/** What `relay_tool`'s rules say of the schedules that agents set. */
export interface AgentRules {
  /** Why it may not fire for now. It then fires once when it may. */
  holdOf(schedule: AgentSchedule): string | undefined;
  /** Runs in the transaction that queues its prompt. */
  fired(schedule: AgentSchedule): void;
  nameOf(setter: string): string;
}

export interface ScheduleDeps extends SchedulesOptions {
  table: ScheduleTable;
  /** Until teamwork sets these, an agent's schedule is held. */
  agentRules: AgentRules;
  defaultTimeZone(): string;
}

export function isAgents(schedule: Schedule): schedule is AgentSchedule {
  return schedule.setter !== null;
}

export function holdOf({ agentRules }: ScheduleDeps, schedule: Schedule): string | undefined {
  return isAgents(schedule) ? agentRules.holdOf(schedule) : undefined;
}
