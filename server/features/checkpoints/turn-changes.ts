// Finds what has changed in a working tree since a snapshot, and stores both sides of each change. From then on an undo
// needs nothing of the repository, whose history may be rewritten and pruned.
import { dirname, join } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { bytesOf, raw } from "../../platform/files/raw-paths.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { createGit } from "../../platform/git/git.ts";
import { committedBetween, entriesOf, modeOf, storeBlobs } from "./committed.ts";
import { readStatus } from "./private-index.ts";
import { filesOf, type Look, lookInto, readFiles, type Snapshot, snapshotOf } from "./snapshot.ts";
import type { Change, Version } from "./versions.ts";

/** `endedAt` is when the turn ended, if it has. `end` is the tree as this look found it, so a checkpoint that begins with it leaves no gap. */
export async function changesSince(
  look: Look,
  start: Snapshot,
  endedAt?: number,
): Promise<{ changes: Change[]; end: Snapshot }> {
  const git = createGit(look.top, { signal: look.signal });
  const before = new Map(start.files);
  const status = await readStatus(look.top, look.cache, look.signal);
  const committed = await committedBetween(git, start.head, status.head);
  // What was recorded at the start is read again even if git ignores it now.
  const after = await readFiles(look, [...before.keys(), ...status.differing, ...committed]);
  const end = snapshotOf(look, status, after);

  const fresh = [...after.keys()].filter((path) => !before.has(path));
  const tree = await entriesOf(git, start.head, fresh);
  const blobs = await storeBlobs(git, look.blobs, [...tree.values()]);
  const unread = new Map<string, Version>([
    ...start.ignored.map((path) => [path, "ignored"] as const),
    ...start.repositories.map((path) => [path, "repository"] as const),
  ]);
  for (const path of fresh) {
    const entry = tree.get(path);
    const blob = entry && blobs.get(entry.object);
    if (!entry) before.set(path, reasonAbove(unread, path));
    else if (blob) before.set(path, { blob, mode: modeOf(entry, after.get(path)) });
    else before.set(path, entry.size > checkpointLimits.fileBytes ? "large" : "lost");
  }
  for (const path of status.repositories) if (!reasonAbove(unread, path)) after.set(path, "repository");
  const stillThere = new Set([...end.ignored, ...end.repositories]);
  for (const [path, reason] of unread) {
    if (stillThere.has(path) || after.has(path) || statsAt(bytesOf(join(raw(look.top), path)))) continue;
    before.set(path, reason);
    after.set(path, null);
  }

  // Git has named a large committed file only because it changed.
  const alsoChanged = new Set(fresh.filter((path) => before.get(path) === "large"));
  const changes = [
    ...differences(look, before, after, endedAt, alsoChanged),
    ...overwritten(look, start, end),
  ];
  for (const [path, snapshot] of start.submodules) {
    const inner = lookInto(look, path);
    const found = inner && (await changesSince(inner, snapshot, endedAt));
    if (found) end.submodules.push([path, found.end]);
    const gone: Change = { path: join(raw(look.top), path), before: "repository", after: null };
    const more = found?.changes ?? [
      gone,
      ...(await changesWithoutGit(look, { ...snapshot, files: [], submodules: [[path, snapshot]] }, endedAt)),
    ];
    for (const change of more) changes.push(change);
  }
  return { changes, end };
}

/** What can still be told when git cannot be asked: what became of the files that were not committed. */
export async function changesWithoutGit(look: Look, start: Snapshot, endedAt?: number): Promise<Change[]> {
  const before = new Map(filesOf(start));
  return differences(look, before, await readFiles(look, [...before.keys()]), endedAt);
}

function differences(
  { top }: Look,
  before: Map<string, Version>,
  after: Map<string, Version>,
  endedAt: number = Infinity,
  alsoChanged = new Set<string>(),
): Change[] {
  return [...after].flatMap(([name, version]): Change[] => {
    const path = join(raw(top), name);
    const change = { path, before: before.get(name) ?? null, after: version };
    if (Bun.deepEquals(change.before, version) && !alsoChanged.has(name)) return [];
    return [changedAt(path) > endedAt + 1 ? { ...change, isLate: true } : change];
  });
}

/** For a file that is gone, this is the latest time at which it can have gone. */
function changedAt(path: string): number {
  return statsAt(bytesOf(path))?.ctimeMs ?? changedAt(dirname(path));
}

/** The unrecorded files that the turn wrote to, and that are still unrecorded. */
function overwritten({ top }: Look, start: Snapshot, end: Snapshot): Change[] {
  const stamps = new Map(end.watched.map(([name, stamp]) => [name, stamp]));
  const files = new Map(start.files);
  return start.watched.flatMap(([name, stamp, size]): Change[] => {
    const version = files.has(name) ? "large" : "ignored";
    const hasChanged = stamps.has(name) && stamps.get(name) !== stamp;
    return hasChanged ? [{ path: join(raw(top), name), before: version, after: version, size }] : [];
  });
}

/** Why a path, or a folder above it, was not read. Null if all were. */
function reasonAbove(unread: Map<string, Version>, path: string): Version {
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  return [path, ...folders].map((each) => unread.get(each)).find(Boolean) ?? null;
}
