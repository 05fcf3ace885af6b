import type { Supervisor } from "../../agents/supervisor/supervisor.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { WorktreeTable } from "./worktree-table.ts";

export interface WorktreesOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  home: Home;
  config: ConfigFile;
  conversations: Conversations;
  supervisor: Pick<Supervisor, "find">;
  jobs: Jobs;
  checkpoints: {
    /** Its worktree is not put away meanwhile. */
    isAtWork(conversationId: string): boolean;
    /** It is a fork whose worktree has yet to get its files. */
    willSeed(conversationId: string): boolean;
    /** Its folder has been deleted by hand. */
    noteDeleted(conversationId: string, top: string): void;
    /** A new worktree has its base's files, and its set-up command waits for this. It runs again if the relay dies. Gives the files that it wrote. */
    seedWorktree(conversationId: string, top: string): Promise<string[]>;
  };
}

/** The relay's services, with this feature's own tables. */
export interface WorktreeDeps extends WorktreesOptions {
  table: WorktreeTable;
}
