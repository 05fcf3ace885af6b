// The conversations that an agent keeps on disk.
import type { ToolCall } from "../../../shared/agents/agent.ts";
import type { Launch } from "../../../shared/agents/worker.ts";
import type { History } from "../../../shared/features/handover.ts";
import type { DriverOptions } from "./driver.ts";

export type Entry =
  | { kind: "user"; text: string }
  | { kind: "agent" | "thought"; text: string }
  | { kind: "tool"; text: string; tool: ToolCall };

/** Each call starts the agent, and `options.signal` ends it. A rejection's message is for the owner. */
export interface Archive {
  /** Those of `options.cwd`, or with `everywhere` all that the agent will name. */
  list?(options: DriverOptions, everywhere: boolean): Promise<History[]>;
  /** Oldest first. */
  read(options: DriverOptions, sessionId: string): Promise<Entry[]>;
}

/** What `server/agents/worker/archive-main.ts` is asked, on its standard input. */
export type Lookup = { launch: Launch; cwd: string } & ({ everywhere: boolean } | { sessionId: string });

export type LookupResult<Found> = { found: Found } | { error: string };
