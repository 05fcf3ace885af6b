// Carries out an undo or a discard. Its changes are stored first, with both sides of each, so a relay that is killed
// halfway finishes at its next start, and what it replaced can always be brought back.

import { existsSync, readdirSync } from "node:fs";
import { dirname, relative } from "node:path";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { log } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { isInside } from "../../platform/files/confine.ts";
import { bytesOf, raw, readable } from "../../platform/files/raw-paths.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import { hasRun, type IdempotentCommand, runOnce } from "../../platform/store/commands.ts";
import type { Blobs } from "./blobs.ts";
import type { Checkpoint } from "./checkpoint-table.ts";
import type { Context } from "./context.ts";
import { type Change, CLOCK_LAG_MS, removeEmptyFolder, writeVersion } from "./versions.ts";
import { listed } from "./wording.ts";

/** An undo or a discard that is ready to be stored. */
export type Prepared = { kind: "undo" | "discard"; changes: Change[] } & Partial<
  Pick<Checkpoint, "rewinds_to" | "summary" | "prunes_after">
>;

interface Outcome {
  made: Change[];
  /** Those whose file had changed again, or had something in its way. */
  skipped: Change[];
  failed: Change[];
  /** Why the first of `failed` did. */
  cause?: string;
}

/** Removes files first, as one may stand where a folder must go. `mayPrune` says which emptied folders go too. */
export async function writeChanges(
  blobs: Blobs,
  changes: Change[],
  mayPrune: (folder: string) => boolean,
): Promise<Outcome> {
  const outcome: Outcome = { made: [], skipped: [], failed: [] };
  for (const change of changes.toSorted((a, b) => Number(a.after !== null) - Number(b.after !== null))) {
    try {
      const isMade = await writeVersion(blobs, change);
      outcome[isMade ? "made" : "skipped"].push(change);
      let folder = dirname(change.path);
      while (isMade && change.after === null && mayPrune(folder) && removeEmptyFolder(folder))
        folder = dirname(folder);
    } catch (error) {
      if (!outcome.cause) log("Could not write a file back", error);
      outcome.cause ??= explainStorageFault(error) ?? `${messageOf(error)}.`;
      outcome.failed.push(change);
    }
  }
  return outcome;
}

/** Call it, and `finishUndos`, in the conversation's order. A repeat of the command only finishes it. */
export async function carryOutOnce(
  context: Context,
  command: IdempotentCommand & { conversationId: string },
  prepare: () => Promise<Prepared>,
): Promise<void> {
  const { store, table, blobs, conversations } = context;
  const { id, conversationId } = command;
  await finishUndos(context, conversationId);
  const started_at = Date.now();
  const prepared = hasRun(store, id) ? undefined : await prepare();
  const changes = prepared && (await blobs.put(JSON.stringify(prepared.changes), true));
  runOnce(store, command, () => {
    const { cwd, turn } = conversations.get(conversationId);
    if (turn)
      throw new Refusal("conflict", "The agent has just gone to work. Wait for its turn to end, or stop it.");
    if (conversations.read.item(conversationId, id))
      throw new Refusal("id_reused", `The id ${id} is a message's. Make a new UUID.`);
    const folder = repositoryTopOf(cwd) ?? cwd;
    if (prepared)
      table.open({ ...prepared, changes, conversation_id: conversationId, item_id: id, folder, started_at });
    return null;
  });
  await finishUndos(context, conversationId);
}

export async function finishUndos(context: Context, conversationId: string): Promise<void> {
  for (const row of context.table.unfinishedUndos(conversationId)) await finish(context, row);
}

/** Writes the files, then takes the transcript back. */
async function finish(context: Context, row: Checkpoint): Promise<void> {
  const { store, table, blobs, conversations } = context;
  const id = row.conversation_id;
  const cwd = conversations.find(id)?.cwd;
  if (cwd === undefined) return;
  const changes = (await blobs.getJson<Change[]>(row.changes)) ?? [];
  const since = row.prunes_after ?? 0;
  const wasMissing = !existsSync(cwd);
  // A folder that is older than what is being taken back was there before, even if it was empty.
  const mayPrune = (folder: string): boolean =>
    !isInside(folder, raw(cwd)) && (statsAt(bytesOf(folder))?.birthtimeMs ?? 0) >= since - CLOCK_LAG_MS;
  const { made, skipped, failed, cause } = existsSync(row.folder)
    ? await writeChanges(blobs, changes, mayPrune)
    : {
        made: [],
        skipped: [],
        failed: changes,
        cause: `The folder ${row.folder} is not there. Put it back.`,
      };
  const named = (some: Change[]): string => listed(some.map(({ path }) => relative(cwd, readable(path))));
  const isEmptied =
    cwd !== row.folder && made.length > 0 && statsAt(cwd)?.isDirectory() && readdirSync(cwd).length === 0;
  const stored = made.length === changes.length ? row.changes : await blobs.put(JSON.stringify(made), true);

  store.commit(() => {
    if (!table.close(row, failed.length > 0 ? "failed" : "done", stored)) return;
    // The message stays if files are still to be written, so that the owner can go back to it again.
    const rewindsTo = failed.length === 0 ? row.rewinds_to : null;
    const note = `[The owner has taken back changes to these files. Read them again before you rely on them: ${named(made)}]`;
    // A call that was running when a message steered the turn stays in the transcript, though its files may go.
    const target = rewindsTo ? conversations.read.item(id, rewindsTo) : undefined;
    const remembers = !rewindsTo || (target?.kind === "user" && target.status === "steered");
    const agentNote = remembers && made.length > 0 ? note : undefined;
    if (rewindsTo) conversations.rewind(id, rewindsTo, row.item_id);
    else if (agentNote) conversations.tellAgent(id, agentNote);
    const text = [
      failed.length > 0
        ? `Not finished. ${cause} Then do it again. Still as they were: ${named(failed)}`
        : row.summary,
      skipped.length > 0 && `Left alone, as something else had taken its place: ${named(skipped)}`,
      isEmptied && `This conversation works in ${relative(row.folder, cwd)}, which is now empty.`,
    ];
    const content = {
      text: text.filter(Boolean).join("\n"),
      isDiscard: row.kind === "discard" || undefined,
      rewinds: Boolean(rewindsTo) || undefined,
      agentNote,
    };
    conversations.addItem(id, { kind: "undo", ...content }, row.item_id);
    if (wasMissing && statsAt(cwd)?.isDirectory()) {
      const { turn, hold } = conversations.get(id);
      // An agent that is still running would stay in the folder that went.
      if (!turn) conversations.endAgent(id);
      if (hold === "folder_missing") conversations.holdQueue(id, "undone");
    }
    conversations.reconsider(id);
  });
}
