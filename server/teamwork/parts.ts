import type { ProviderStatus } from "../../shared/providers.ts";
import type { ApproveCall } from "../cards/approve-call.ts";
import type { Cards } from "../cards/cards.ts";
import type { Grants } from "../cards/grants.ts";
import type { ConfigFile } from "../config/config-file.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { Peers } from "../peers/peers.ts";
import type { EventLog } from "../store/event-log.ts";
import type { Store } from "../store/store.ts";
import type { Alarms } from "../store/time.ts";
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
