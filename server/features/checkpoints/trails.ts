// Joins the changes of several checkpoints into one story for each file.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { UndoneFile } from "../../../shared/features/checkpoints.ts";
import { raw } from "../../platform/files/raw-paths.ts";
import type { Checkpoint } from "./checkpoint-table.ts";
import type { Context } from "./context.ts";
import { filesOf, type Snapshot } from "./snapshot.ts";
import { type Change, isAlike, isContent, type Version } from "./versions.ts";

/** All that some steps did to one file. */
export interface Trail {
  first: Version;
  last: Version;
  /** Of an unrecorded file, before it was first written to. */
  size?: number;
  conflict?: UndoneFile["conflict"];
  /** When the first and the last of those steps began. */
  startedAt?: { first: number; last: number };
}

/** `recorded` has the ids of the turns whose changes could be read. `missing` has the folders that were changed and have gone. */
export async function followFiles(
  context: Context,
  steps: Checkpoint[],
): Promise<{ trails: Map<string, Trail>; recorded: Set<string | null>; missing: Set<string> }> {
  const trails = new Map<string, Trail>();
  const recorded = new Set<string | null>();
  const missing = new Set<string>();
  for (const step of steps) {
    const changes = await context.blobs.getJson<Change[]>(step.changes);
    if (!changes) continue;
    recorded.add(step.turn_id);
    if (changes.length > 0 && !existsSync(step.folder)) missing.add(step.folder);
    if (missing.has(step.folder)) continue;
    const isShared = await sharedWithOthers(context, step);
    for (const { path, before, after, size, isLate } of changes) {
      const trail = trails.get(path);
      // What the owner discarded of their own work is none of these turns' business.
      if (!trail && step.kind === "discard" && steps.length > 1) continue;
      const isChanged = isLate || (trail && !isAlike(trail.last, before));
      const doubt = step.kind === "background" ? step.kind : isShared(path) ? "shared" : undefined;
      const conflict = trail?.conflict ?? (isChanged ? "changed" : doubt);
      trails.set(path, {
        first: trail ? trail.first : before,
        last: after,
        size: trail?.size ?? size,
        conflict,
        startedAt: { first: trail?.startedAt?.first ?? step.started_at, last: step.started_at },
      });
    }
  }
  await recallIgnored(context, steps, trails);
  return { trails, recorded, missing };
}

/** One turn may have had git ignore a file that a later one changed or deleted. The first snapshot then still has it. */
async function recallIgnored(
  { blobs }: Context,
  steps: Checkpoint[],
  trails: Map<string, Trail>,
): Promise<void> {
  const vanished = [...trails].flatMap(([path, { first, last }]) =>
    first === "ignored" && !isContent(last) ? path : [],
  );
  const start = vanished.length > 0 ? steps.find(({ snapshot }) => snapshot !== null) : undefined;
  const snapshot = await blobs.getJson<Snapshot>(start?.snapshot ?? null);
  const folders = vanished.filter((path) => path.endsWith("/"));
  for (const [name, first] of snapshot ? filesOf(snapshot) : []) {
    const path = join(raw(start?.folder ?? ""), name);
    const trail = trails.get(path);
    const hasVanished = trail
      ? trail.first === "ignored" && !isContent(trail.last)
      : folders.some((folder) => path.startsWith(folder));
    if (hasVanished && isContent(first)) trails.set(path, { first, last: trail?.last ?? null });
  }
}

/** A checkpoint cannot tell who changed a file, so one that changed while another conversation worked may be that one's. */
async function sharedWithOthers(
  { table, blobs }: Context,
  step: Checkpoint,
): Promise<(path: string) => boolean> {
  const paths = new Set<string>();
  const others = step.kind === "turn" ? table.othersSince(step) : [];
  const overlapping = others.filter(({ started_at }) => started_at <= (step.ended_at ?? Infinity));
  // One of them has since been deleted, with the record of what it changed.
  if (step.kind === "turn" && overlapping.length < step.overlaps) return () => true;
  for (const other of overlapping) {
    const changes = await blobs.getJson<Change[]>(other.changes);
    if (!changes) return () => true;
    for (const { path } of changes) paths.add(path);
  }
  return (path) => paths.has(path);
}
