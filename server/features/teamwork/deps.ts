import type { Mcp } from "../../agents/mcp/endpoint.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import type { Approvals } from "../../core/approvals/approvals.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Projects } from "../../core/projects/projects.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { Peers } from "../peers/peers.ts";
import type { Schedules } from "../schedules/schedules.ts";
import type { GateState } from "./gate-state.ts";
import type { PendingNotices } from "./watches/pending-notices.ts";
import type { WatchTable } from "./watches/watch-table.ts";

export interface TeamworkOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  config: ConfigFile;
  cards: Cards;
  approvals: Approvals;
  conversations: Conversations;
  projects: Pick<Projects, "of" | "rules">;
  providers: Pick<Providers, "has" | "ids" | "launch" | "resolveCwd" | "statuses">;
  mcp: Pick<Mcp, "offer">;
  peers: Peers;
  schedules: Schedules;
  jobs: Pick<Jobs, "runningIn">;
  /** For a folder in a worktree of Beckon's, the same folder of the owner's working tree. */
  sourceOf(folder: string): string | undefined;
  origin(): string;
}

/** The relay's services, with this feature's own tables. */
export interface TeamworkDeps extends TeamworkOptions {
  gateState: GateState;
  watches: WatchTable;
  pendingNotices: PendingNotices;
}
