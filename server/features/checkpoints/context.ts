import { join } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import type { Supervisor } from "../../agents/supervisor/supervisor.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import type { Store } from "../../platform/store/store.ts";
import { createBlobs } from "./blobs.ts";
import { createCheckpointTable } from "./checkpoint-table.ts";
import type { Look } from "./snapshot.ts";

export interface CheckpointsOptions {
  store: Store;
  events: EventLog;
  home: Home;
  supervisor: Pick<Supervisor, "find">;
  conversations: Conversations;
  /** Whether the conversation's folder is still being given its files. */
  isSettingUp(conversationId: string): boolean;
}

export type Context = ReturnType<typeof createContext>;

export function createContext({
  store,
  events,
  home,
  supervisor,
  conversations,
  isSettingUp,
}: CheckpointsOptions) {
  const blobs = createBlobs(join(home.checkpoints, "blobs"));
  const caches = join(home.checkpoints, "folders");
  const cacheOf = (top: string): string => join(caches, Bun.SHA256.hash(top, "hex"));
  const lanes = new Map<string, Promise<unknown>>();
  let begun = 0;

  /** Runs `work` once all earlier work with the same key is over. The key is a conversation's id or a folder. */
  function inOrder<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    begun += 1;
    const result = (lanes.get(key) ?? Promise.resolve()).then(work);
    // The caller gets the failure. Later work only waits for this.
    const over: Promise<unknown> = Promise.allSettled([result]).then(
      () => lanes.get(key) === over && lanes.delete(key),
    );
    lanes.set(key, over);
    return result;
  }

  return {
    store,
    home,
    conversations,
    isSettingUp,
    table: createCheckpointTable(store),
    blobs,
    caches,
    cacheOf,
    inOrder,
    isAtWork: (key: string): boolean => lanes.has(key),
    /** Undefined while any work is under way. Otherwise a number that stays the same until more begins. */
    quietSince: (): number | undefined => (lanes.size === 0 ? begun : undefined),
    /** Resolves once its processes have ended, or at the time limit. */
    async endAgent(conversationId: string): Promise<void> {
      conversations.endAgent(conversationId);
      const signal = AbortSignal.timeout(checkpointLimits.seconds * 1000);
      const isGone = (): boolean => !supervisor.find(conversationId);
      if (!isGone()) await nextBatch(events, isGone, signal);
    },
    /** Looks at a working tree, within the time limit. */
    look<Result>(top: string, work: (look: Look) => Promise<Result>): Promise<Result> {
      const signal = AbortSignal.timeout(checkpointLimits.seconds * 1000);
      return inOrder(top, () => work({ top, blobs, cache: cacheOf(top), home: home.root, signal }));
    },
  };
}
