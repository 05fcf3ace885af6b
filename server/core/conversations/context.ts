// Private to this folder. Everything else uses the operations in conversations.ts.

import type { Providers } from "../../agents/providers/providers.ts";
import type { Supervisor } from "../../agents/supervisor/supervisor.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import type { Home } from "../../platform/config/home.ts";
import type { Config } from "../../platform/config/schema.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Cards } from "../cards/cards.ts";
import type { Projects } from "../projects/projects.ts";
import type { TrustedProjects } from "../projects/trusted-projects.ts";
import type { ConversationTable } from "./conversation-table.ts";
import type { HeadStart } from "./head-start.ts";
import type { Hooks } from "./hooks.ts";
import type { ProviderFacts } from "./provider-facts.ts";
import type { Queue } from "./queue.ts";
import type { Silences } from "./silence.ts";
import type { Transcript } from "./transcript.ts";
import type { HookRun } from "./turn-hooks.ts";
import type { TurnTable } from "./turn-table.ts";

export interface ConversationsOptions {
  home: Pick<Home, "scratch">;
  store: Store;
  events: EventLog;
  alarms: Alarms;
  cards: Cards;
  supervisor: Supervisor;
  providers: Pick<Providers, "has" | "ids" | "label" | "limits" | "launch" | "resolveCwd" | "noteTurn">;
  projects: Pick<Projects, "policyOf" | "rememberMode">;
  trustedProjects: Pick<TrustedProjects, "covers">;
  credentials: Pick<Credentials, "issueForWorker" | "bindForWorker" | "revokeForWorker">;
  controlSocket: string;
  config(): Config;
  now(): number;
}

export interface Context extends ConversationsOptions {
  table: ConversationTable;
  providerFacts: ProviderFacts;
  turns: TurnTable;
  queue: Queue;
  transcript: Transcript;
  silences: Silences;
  hooks: Hooks;
  /** By conversation. */
  hookRuns: Map<string, HookRun>;
  /** By conversation, oldest first. */
  headStarts: Map<string, HeadStart>;
  /** Aborts when the relay is stopping. */
  closing: AbortSignal;
  /** Call it inside a transaction. The conversation is announced with the commit, and `advance` runs after it. */
  changed(conversationId: string, goesOn?: "after_other_requests"): void;
}
