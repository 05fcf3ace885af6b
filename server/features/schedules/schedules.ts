// Prompts that are sent at set times, for the owner and for agents. See docs/schedules.md.
import type { ScheduleSummary } from "../../../shared/features/schedules.ts";
import { type AgentRules, holdOf, isAgents, type ScheduleDeps, type SchedulesOptions } from "./deps.ts";
import { endSchedule, fireDueSchedules } from "./firing.ts";
import { scheduleRoutes } from "./routes.ts";
import { createScheduleTable, type Schedule } from "./schedule-table.ts";
import { summarize } from "./summary.ts";
import { isTimeZone } from "./timing.ts";

export type Schedules = ReturnType<typeof createSchedules>;

/** A change to any of these may move a schedule's time, or lift a hold. */
const TOPICS = ["schedules", "teamwork", "settings", "peers"];
const ZONE_KEY = "owner_time_zone";

const NO_AGENTS: AgentRules = {
  holdOf: () => "This relay runs no schedules for agents.",
  fired: () => undefined,
  nameOf: () => "an agent",
};

export function createSchedules(options: SchedulesOptions) {
  const { store, events, alarms, conversations } = options;
  const table = createScheduleTable(store, events);
  const deps: ScheduleDeps = { ...options, table, agentRules: NO_AGENTS, defaultTimeZone };

  /** A reported name is checked only here, because the zones' data costs memory that an idle relay need not spend. */
  function defaultTimeZone(reported: string | undefined = store.meta(ZONE_KEY)): string {
    return reported && isTimeZone(reported) ? reported : new Intl.DateTimeFormat().resolvedOptions().timeZone;
  }

  /** The owner's stay, and say that they cannot run. */
  function endAgentsSchedules(conversationId: string): void {
    for (const schedule of table.of(conversationId).filter(isAgents)) endSchedule(deps, schedule);
  }
  conversations.on.archived(endAgentsSchedules);
  conversations.on.deleted(endAgentsSchedules);
  // A run that the owner writes in, or brings back, is theirs to archive.
  conversations.on.ownerMessage(table.releaseConversation);
  conversations.on.archived(table.releaseConversation);

  return {
    routes: scheduleRoutes(deps),
    table,
    end: (schedule: Schedule): void => endSchedule(deps, schedule),
    isHeld: (schedule: Schedule): boolean => holdOf(deps, schedule) !== undefined,
    summarize: (schedule: Schedule): ScheduleSummary => summarize(deps, schedule),
    setAgentRules(rules: AgentRules): void {
      deps.agentRules = rules;
    },
    defaultTimeZone,
    /** As a device of the owner's last reported it. */
    reportedTimeZone: (): string | undefined => store.meta(ZONE_KEY),
    noteTimeZone(name: string): void {
      if (name === store.meta(ZONE_KEY)) return;
      store.commit(() => store.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", ZONE_KEY, name), "lazy");
    },
    start(): void {
      const fireSoon = (): void => alarms.set("schedules", 0, () => fireDueSchedules(deps));
      events.listen(({ relay }) => {
        if (relay.some(({ event }) => event.type === "changed" && TOPICS.includes(event.topic))) fireSoon();
      });
      fireSoon();
    },
  };
}
