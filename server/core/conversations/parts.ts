import type { ProviderLimits } from "../../../shared/agents/providers.ts";
import type { Launch } from "../../../shared/agents/worker.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import type { Supervisor } from "../../agents/supervisor/supervisor.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import type { Config } from "../../platform/config/schema.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Cards } from "../cards/cards.ts";
import type { TrustedProjects } from "../projects/trusted-projects.ts";
import type { ConversationTable } from "./conversation-table.ts";
import type { ProviderFacts } from "./provider-facts.ts";
import type { Queue } from "./queue.ts";
import type { Silences } from "./silence.ts";
import type { Transcript } from "./transcript.ts";
import type { TurnTable } from "./turn-table.ts";

/** What the relay gives this feature. */
export interface Needs {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  cards: Cards;
  supervisor: Supervisor;
  providers: {
    has(id: string): boolean;
    ids(): string[];
    label(id: string): string;
    limits(id: string): ProviderLimits;
    launch(id: string): Launch;
    /** Where an agent of this provider would work, given what the owner typed. */
    resolvePlace(id: string, typed: string, asFolder: (typed: string) => string): string;
  };
  guard: {
    /** The loop that such a conversation runs, or undefined if it is not guarded. Refuses what cannot be. */
    loopFor(wish: { provider: string; guarded?: boolean; loop?: string }): string | undefined;
    /** How to start an agent that is confined to this loop. */
    confine(launch: Launch, loop: string): Launch;
  };
  trustedProjects: Pick<TrustedProjects, "covers" | "add">;
  credentials: Pick<Credentials, "issueForWorker" | "revokeForWorker">;
  /** Whether something besides its agent needs a conversation's processes to stay. */
  keepsWorker(conversationId: string): boolean;
  claimAttachments(conversationId: string, ids: string[]): (Attachment & { path: string })[];
  /** These three run inside the transaction. */
  onOwnerMessage(conversationId: string, text: string): void;
  onArchived(conversationId: string): void;
  onCallDelivered(conversationId: string, callId: string): void;
  controlSocket: string;
  config(): Config;
}

/** What the files of this folder share. */
export interface Parts extends Needs {
  table: ConversationTable;
  providerFacts: ProviderFacts;
  turns: TurnTable;
  queue: Queue;
  transcript: Transcript;
  silences: Silences;
  /** Inside a transaction: announces the conversation at its end, and afterwards sees what is to be done next. */
  changed(conversationId: string): void;
}
