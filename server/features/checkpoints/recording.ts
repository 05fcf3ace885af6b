// Records the files when an agent gets a message, and what has changed when its turn ends or its background tasks do.
// Call these in the conversation's order.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import type { TurnRecord } from "../../core/conversations/conversations.ts";
import { log } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { isInside } from "../../platform/files/confine.ts";
import { readable } from "../../platform/files/raw-paths.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import type { Checkpoint } from "./checkpoint-table.ts";
import type { Context } from "./context.ts";
import { largeFiles, type Snapshot, takeSnapshot } from "./snapshot.ts";
import { changesSince, changesWithoutGit } from "./turn-changes.ts";
import { listed } from "./wording.ts";

/** How each folder was when its checkpoint ended. */
type Ends = Map<string, { snapshot: Snapshot; at: number }>;

/**
 * Begins a checkpoint in the conversation's folder, unless the turn has one open there. With no turn, it is for background
 * tasks. With `ends`, it begins where another ended.
 */
export async function openCheckpoint(
  context: Context,
  conversationId: string,
  turnId: string | null,
  messageId: string,
  ends?: Ends,
): Promise<void> {
  const { conversations, table, blobs } = context;
  const cwd = conversations.find(conversationId)?.cwd;
  const folder = cwd && repositoryTopOf(cwd);
  const kind = turnId === null ? "background" : "turn";
  if (
    !folder ||
    table
      .stillOpen(conversationId)
      .some((row) => row.kind === kind && row.turn_id === turnId && row.folder === folder)
  )
    return;
  const row = {
    conversation_id: conversationId,
    kind,
    item_id: messageId,
    turn_id: turnId,
    folder,
    started_at: ends?.get(folder)?.at ?? Date.now(),
  } as const;
  try {
    const snapshot = ends?.get(folder)?.snapshot ?? (await context.look(folder, takeSnapshot));
    const [name, named] = await Promise.all([
      blobs.put(JSON.stringify(snapshot)),
      blobs.getJson<Snapshot>(table.lastSnapshot(conversationId)),
    ]);
    if (!conversations.find(conversationId)) return;
    table.open({ ...row, snapshot: name });
    const known = new Set(named && largeFiles(named));
    const news = largeFiles(snapshot).filter((path) => !known.has(path));
    if (news.length === 0) return;
    const paths = listed(news.map((path) => relative(cwd, join(folder, readable(path)))));
    conversations.notice(
      conversationId,
      "info",
      `Too large for checkpoints, so an undo leaves alone: ${paths}`,
    );
  } catch (error) {
    if (conversations.find(conversationId)) fail(context, table.open(row), error);
  }
}

/** Whether a task of the agent's may be changing files, turn or no turn. */
export function worksInBackground({ conversations }: Context, conversationId: string): boolean {
  return conversations.read
    .runningTasks(conversationId)
    .some((item) => item.kind === "task" && item.task.kind !== "timer");
}

/** Ends every checkpoint but the running turn's, and goes on recording if background tasks run. */
export async function recordSoFar(context: Context, conversationId: string): Promise<void> {
  // Asked first, so that a task which ends during the look leaves nothing out.
  const goesOn = worksInBackground(context, conversationId);
  const ends = await closeEnded(context, conversationId);
  if (goesOn) await recordBackground(context, conversationId, ends);
}

/** Keeps what `write` does to the files out of the record of any turn or task. */
export async function withoutRecording(
  context: Context,
  conversationId: string,
  write: () => Promise<void>,
): Promise<void> {
  await closeEnded(context, conversationId);
  try {
    await write();
  } finally {
    if (worksInBackground(context, conversationId)) await recordBackground(context, conversationId);
  }
}

async function recordBackground(context: Context, conversationId: string, ends?: Ends): Promise<void> {
  if (!context.conversations.find(conversationId)?.turn)
    await openCheckpoint(context, conversationId, null, conversationId, ends);
}

function closeEnded(context: Context, conversationId: string): Promise<Ends> {
  const running = context.conversations.find(conversationId)?.turn?.id;
  return closeCheckpoints(context, conversationId, (row) => row.turn_id !== running);
}

/** Ends the open checkpoints of turns and background tasks that `isOver` picks. */
export async function closeCheckpoints(
  context: Context,
  conversationId: string,
  isOver: (row: Checkpoint) => boolean,
): Promise<Ends> {
  const { conversations, table, blobs } = context;
  const ends: Ends = new Map();
  const recording = table
    .stillOpen(conversationId)
    .filter(({ kind }) => kind === "turn" || kind === "background");
  for (const row of recording.filter(isOver)) {
    const endedAt = endOf(conversations.read.turn(row.turn_id ?? ""));
    const start = await blobs.getJson<Snapshot>(row.snapshot);
    // An agent may remove a worktree of its own as it leaves, and then nothing is left to take back.
    // A folder that goes between turns was more likely moved or deleted by the owner.
    const hasLeft =
      !existsSync(row.folder) &&
      (row.kind === "background" || !isInside(row.folder, conversations.find(conversationId)?.cwd ?? ""));
    try {
      if (!start) throw new Refusal("conflict", "The record of its start is gone.");
      const at = Date.now();
      const found = hasLeft
        ? undefined
        : await context.look(row.folder, (look) => changesSince(look, start, endedAt));
      table.close(row, "done", await blobs.put(JSON.stringify(found?.changes ?? [])));
      if (found) ends.set(row.folder, { snapshot: found.end, at });
    } catch (error) {
      fail(context, row, error, start && (await salvage(context, row, start, endedAt)));
    }
  }
  return ends;
}

/** An interrupted turn is found so only later, as after a reboot or a restore. What changed since it fell silent may not be its work. */
function endOf(turn: TurnRecord | undefined): number | undefined {
  return turn?.outcome === "interrupted" ? (turn.lastOutputAt ?? turn.startedAt) : turn?.endedAt;
}

/** Stores what the turn did to the files that were not committed, and gives the blob. Undefined if it did nothing to them. */
async function salvage(
  context: Context,
  row: Checkpoint,
  start: Snapshot,
  endedAt?: number,
): Promise<string | undefined> {
  try {
    const changes = await context.look(row.folder, (look) => changesWithoutGit(look, start, endedAt));
    return changes.length > 0 ? await context.blobs.put(JSON.stringify(changes)) : undefined;
  } catch (error) {
    log("Could not record any part of a checkpoint", error);
    return undefined;
  }
}

function fail({ conversations, table }: Context, row: Checkpoint, error: unknown, salvaged?: string): void {
  log("Could not record a checkpoint", error);
  const isSlow = error instanceof DOMException && error.name === "TimeoutError";
  const slow = `Recording them took over ${checkpointLimits.seconds} s. Have git ignore any large folder that is not yours to keep.`;
  const cause = isSlow ? slow : (explainStorageFault(error) ?? messageOf(error));
  const but = salvaged ? ", except those to files that were not committed" : "";
  const whose = row.kind === "turn" ? "This turn's" : "A background task's";
  if (table.close(row, "failed", salvaged ?? null))
    conversations.notice(
      row.conversation_id,
      "warning",
      `${whose} changes to files cannot be undone${but}. ${cause}`,
    );
}
