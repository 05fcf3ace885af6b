// A worktree that was deleted by hand is stored as a discard of what its checkpoints last held, so an undo brings that back.
import { join } from "node:path";
import type { Context } from "./context.ts";
import { filesOf, type Snapshot } from "./snapshot.ts";
import { type Change, isContent, raw, type Version } from "./versions.ts";

const TEXT =
  "The worktree's folder was deleted, but its last checkpoint has copies of the work. Undo this to have them back.";

/** Call it in the conversation's order. A repeat finds nothing more to offer. */
export async function offerDeleted(context: Context, conversationId: string, top: string): Promise<void> {
  const { store, table, blobs, conversations } = context;
  const latest = new Map<string, Version>();
  for (const row of table.latestIn(top)) {
    const snapshot = await blobs.getJson<Snapshot>(row.snapshot);
    for (const [name, version] of snapshot ? filesOf(snapshot) : [])
      latest.set(join(raw(top), name), version);
    for (const { path, after } of (await blobs.getJson<Change[]>(row.changes)) ?? []) latest.set(path, after);
  }
  const gone = [...latest].flatMap(([path, before]): Change[] =>
    isContent(before) ? [{ path, before, after: null }] : [],
  );
  if (gone.length === 0) return;
  const changes = await blobs.put(JSON.stringify(gone), true);
  store.commit(() => {
    if (!conversations.find(conversationId)) return;
    const itemId = crypto.randomUUID();
    const row = { conversation_id: conversationId, item_id: itemId, folder: top, started_at: Date.now() };
    table.close(table.open({ ...row, kind: "discard" }), "done", changes);
    conversations.addItem(conversationId, { kind: "undo", text: TEXT, isDiscard: true }, itemId);
  });
}
