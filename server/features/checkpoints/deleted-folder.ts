// A worktree that was deleted by hand is stored as a discard of what its checkpoints last held, so an undo brings that back.
import { join } from "node:path";
import { count } from "../../../shared/text/count.ts";
import { raw } from "../../platform/files/raw-paths.ts";
import { createGit } from "../../platform/git/git.ts";
import type { Checkpoint } from "./checkpoint-table.ts";
import type { Context } from "./context.ts";
import { names } from "./private-index.ts";
import { filesOf, type Snapshot } from "./snapshot.ts";
import { type Change, fileAt, isAlike, readVersion, type Version } from "./versions.ts";

/** Call it in the conversation's order, once the worktree has been made again. */
export async function offerDeleted(context: Context, mark: Checkpoint): Promise<void> {
  const { store, table, blobs, conversations } = context;
  const { conversation_id, folder, started_at } = mark;
  const lost = await lostWork(context, mark);
  const changes = await blobs.put(JSON.stringify(lost), true);
  store.commit(() => {
    if (!table.close(mark, "done", null) || lost.length === 0) return;
    const item_id = crypto.randomUUID();
    const row = table.open({ conversation_id, kind: "discard", item_id, folder, started_at });
    table.close(row, "done", changes);
    const text = `The last checkpoint still has the deleted folder's changes to ${count(lost.length, "file")}. Undo this to have them back.`;
    conversations.addItem(conversation_id, { kind: "undo", text, isDiscard: true }, item_id);
  });
}

/** How the files differ now from how they were last recorded. */
async function lostWork({ table, blobs }: Context, mark: Checkpoint): Promise<Change[]> {
  const top = raw(mark.folder);
  const rows = table.leadingTo(mark);
  const start = await blobs.getJson<Snapshot>(rows[0]?.snapshot ?? null);
  if (!start?.head) return [];
  const latest = new Map<string, Version>(
    filesOf(start).map(([name, version]) => [join(top, name), version]),
  );
  for (const row of rows)
    for (const { path, after } of (await blobs.getJson<Change[]>(row.changes)) ?? []) latest.set(path, after);

  // A file that has been committed since may be newer than its copy, so it needs a yes.
  const since = [
    "log",
    "-z",
    "--format=",
    "--name-only",
    "--no-renames",
    "--ignore-missing",
    "HEAD",
    `^${start.head}`,
    "--",
  ];
  const committed = new Set((await names(createGit(mark.folder), since)).map((name) => join(top, name)));
  const lost: Change[] = [];
  for (const [path, before] of latest) {
    if (typeof before === "string") continue;
    const after = await readVersion(blobs, path, fileAt(path));
    if (!isAlike(before, after)) lost.push({ path, before, after, isLate: committed.has(path) });
  }
  return lost;
}
