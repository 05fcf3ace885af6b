// Checkpoints, undo and forks. docs/undo.md has the rules. What reads and writes files is loaded at first use.

import { existsSync } from "node:fs";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { log } from "../../platform/config/log.ts";
import { isInside } from "../../platform/files/confine.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Checkpoint } from "./checkpoint-table.ts";
import { type CheckpointsOptions, createContext } from "./context.ts";
import { checkpointRoutes } from "./routes.ts";
import type { TurnChanges } from "./turn-record.ts";

export type { RecordedChange, TurnChanges } from "./turn-record.ts";

const SWEEP_EVERY_MS = 24 * 3600 * 1000;
const RETRY_MS = 2000;

export function createCheckpoints({ alarms, ...options }: CheckpointsOptions & { alarms: Alarms }) {
  const context = createContext(options);
  const { store, conversations, table, inOrder } = context;
  const isRecorded = ({ cwd }: Conversation): boolean => repositoryTopOf(cwd) !== undefined;
  const isAtWork = (id: string): boolean => context.isAtWork(id) || table.unfinishedUndos(id).length > 0;
  const deletionIn = (id: string, cwd: string): Checkpoint | undefined =>
    table.stillOpen(id).find(({ kind, folder }) => kind === "deleted" && isInside(folder, cwd));

  function inBackground(doing: string, work: Promise<unknown>): void {
    work.catch((error: unknown) => log(`Failed while ${doing}`, error));
  }

  /** Does `work` in the conversation's order, once the running transaction is stored. */
  function recordLater(conversationId: string, work: () => Promise<void>): void {
    store.afterCommit(() => inBackground("recording a checkpoint", inOrder(conversationId, work)));
  }

  /** Finishes what a killed relay, or a full disk, left half done. */
  function finishUndos(conversationId: string): Promise<void> {
    return inOrder(conversationId, async () =>
      (await import("./apply.ts")).finishUndos(context, conversationId),
    );
  }

  function sweepIn(delay: number): void {
    alarms.set("checkpoints", Date.now() + delay, () => {
      sweepIn(SWEEP_EVERY_MS);
      if (!existsSync(options.home.checkpoints)) return;
      const sweeping = import("./sweep.ts").then(
        async ({ sweep }) => (await sweep(context)) || sweepIn(RETRY_MS),
      );
      inBackground("removing old checkpoints", sweeping);
    });
  }

  conversations.on.beforeTurn({
    appliesTo: ({ id }) => isAtWork(id),
    run: ({ conversationId }) => finishUndos(conversationId),
  });
  conversations.on.beforePrompt({
    appliesTo: ({ id, cwd }) => deletionIn(id, cwd) !== undefined,
    run: ({ conversationId }) =>
      inOrder(conversationId, async () => {
        const mark = deletionIn(conversationId, conversations.get(conversationId).cwd);
        if (mark) await (await import("./deleted-folder.ts")).offerDeleted(context, mark);
      }),
  });
  conversations.on.beforePrompt({
    appliesTo: isRecorded,
    run: ({ conversationId, turnId, messageId }) =>
      inOrder(conversationId, async () => {
        const { closeCheckpoints, openCheckpoint } = await import("./recording.ts");
        const ends = await closeCheckpoints(
          context,
          conversationId,
          (row) => row.item_id !== messageId || row.turn_id !== turnId,
        );
        await openCheckpoint(context, conversationId, turnId, messageId, ends);
      }),
  });
  conversations.on.afterTurn({
    appliesTo: (conversation) => isRecorded(conversation) || table.stillOpen(conversation.id).length > 0,
    run: ({ conversationId }) =>
      inOrder(conversationId, async () =>
        (await import("./recording.ts")).recordSoFar(context, conversationId),
      ),
  });
  conversations.on.taskEnded((id) => {
    // Work that is under way may be about to begin such a checkpoint.
    if (!context.isAtWork(id) && !table.stillOpen(id).some(({ kind }) => kind === "background")) return;
    recordLater(id, async () => {
      const { closeCheckpoints, worksInBackground } = await import("./recording.ts");
      if (!worksInBackground(context, id))
        await closeCheckpoints(context, id, ({ kind }) => kind === "background");
    });
  });
  conversations.on.moved((id) => {
    const turnId = conversations.get(id).turn?.id;
    if (!turnId) return;
    recordLater(id, async () => (await import("./recording.ts")).openCheckpoint(context, id, turnId, turnId));
  });
  conversations.on.deleted(() => store.afterCommit(() => sweepIn(0)));

  return {
    routes: checkpointRoutes(context),
    /** Whether it is reading or writing the files of a conversation, or is about to. */
    isAtWork,
    /** What a turn changed, or has changed so far. */
    changesOfTurn: async (conversationId: string, turnId: string): Promise<TurnChanges> =>
      (await import("./turn-record.ts")).changesOfTurn(context, conversationId, turnId),
    willSeed: (conversationId: string): boolean => table.unseededFork(conversationId) !== undefined,
    /** Gives a new worktree its fork's files, if it is a fork's. */
    seedWorktree: (conversationId: string, top: string): Promise<string[]> =>
      inOrder(conversationId, async () =>
        (await import("./fork.ts")).seedWorktree(context, conversationId, top),
      ),
    /** What the checkpoints hold of this working tree is offered back before the conversation's next turn. */
    noteDeleted(conversationId: string, top: string): void {
      const row = {
        conversation_id: conversationId,
        item_id: conversationId,
        folder: top,
        started_at: Date.now(),
      };
      if (!deletionIn(conversationId, top)) table.open({ ...row, kind: "deleted" });
    },
    start(): void {
      for (const { conversation_id } of table.unfinishedUndos())
        inBackground("finishing an undo", finishUndos(conversation_id));
      sweepIn(RETRY_MS);
    },
  };
}
