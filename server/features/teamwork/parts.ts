import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import type { ApproveCall } from "../../core/approvals/approve-call.ts";
import type { Grants } from "../../core/approvals/grants.ts";
import type { Cards } from "../../core/cards/cards.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Peers } from "../peers/peers.ts";
import type { Ledger } from "./ledger.ts";
import type { ScheduleTable } from "./schedules/schedule-table.ts";
import type { Tidings } from "./watches/tidings.ts";
import type { WatchTable } from "./watches/watch-table.ts";

/** What the relay gives this feature. */
export interface Needs {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  config: ConfigFile;
  cards: Cards;
  grants: Grants;
  approveCall: ApproveCall;
  conversations: Conversations;
  providers: { statuses(): Promise<ProviderStatus[]> };
  peers: Peers;
  origin(): string;
}

/** What the files of this folder share. */
export interface Parts extends Needs {
  ledger: Ledger;
  watches: WatchTable;
  tidings: Tidings;
  schedules: ScheduleTable;
}
