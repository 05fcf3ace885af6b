// Records a working tree: its commit, and each file that differs from that. So a snapshot costs about one `git status`,
// and nothing is written to the repository.
import type { Stats } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { hasCode } from "../../../shared/http/errors.ts";
import { isInside, realPathOf } from "../../platform/files/confine.ts";
import { bytesOf, raw, readable } from "../../platform/files/raw-paths.ts";
import { isPlaceholder, stampOf, statsAt } from "../../platform/files/stats.ts";
import { branchOf, workingTreeOf } from "../../platform/git/project.ts";
import { unfinishedAt } from "../../platform/git/unfinished.ts";
import { paced } from "../../platform/pace.ts";
import type { Blobs } from "./blobs.ts";
import { readStatus, type Status } from "./private-index.ts";
import { type Content, fileAt, isContent, readVersion, type Version } from "./versions.ts";

/** All paths are raw, and relative to the top. */
export interface Snapshot {
  head?: string;
  branch?: string;
  /** The merge, rebase or the like that was in progress. */
  unfinished?: string;
  files: [path: string, version: Version][];
  /** What git did not look into. A folder's path ends in a slash. */
  ignored: string[];
  repositories: string[];
  /** Files that are ignored or too large. It tells only whether they have changed. */
  watched: [path: string, stamp: string, size: number][];
  submodules: [path: string, snapshot: Snapshot][];
}

/** One look at a working tree. Two with the same `cache` must not overlap. */
export interface Look {
  top: string;
  blobs: Blobs;
  /** A folder for what makes the next look quick. */
  cache: string;
  /** Beckon's home, which is never recorded. */
  home: string;
  signal: AbortSignal;
}

type Known = Map<string, [stamp: string, content: Content]>;

const WATCHED_FILES = 1000;
const PARALLEL_READS = 8;
/** A file may change again within one tick of the file system's clock, and keep its times. */
const TICK_MS = { usual: 20, ofWholeSeconds: 2000 };

export async function takeSnapshot(look: Look): Promise<Snapshot> {
  const status = await readStatus(look.top, look.cache, look.signal);
  const snapshot = snapshotOf(look, status, await readFiles(look, status.differing));
  for (const path of status.submodules) {
    const inner = lookInto(look, path);
    if (inner) snapshot.submodules.push([path, await takeSnapshot(inner)]);
  }
  return snapshot;
}

/** Its submodules' own snapshots are still to be added. */
export function snapshotOf(
  { top }: Look,
  { head, ignored, repositories, submodules }: Status,
  files: Map<string, Version>,
): Snapshot {
  const large = [...files].flatMap(([path, version]) => (version === "large" ? path : []));
  const watched = [...large, ...ignored.filter((path) => !path.endsWith("/"))].slice(0, WATCHED_FILES);
  return {
    watched: watched.map((path) => {
      const stats = statsAt(bytesOf(join(raw(top), path)));
      return [path, stampOf(stats), stats?.size ?? 0];
    }),
    head,
    branch: branchOf(top),
    unfinished: unfinishedAt(top),
    files: [...files],
    ignored,
    repositories: [...repositories, ...submodules.map((path) => `${path}/`)],
    submodules: [],
  };
}

/** Undefined if the submodule is not set up. */
export function lookInto(look: Look, submodule: string): Look | undefined {
  const top = join(look.top, readable(submodule));
  if (workingTreeOf(top) !== top || realPathOf(top) !== top) return undefined;
  return { ...look, top, cache: join(look.cache, Bun.SHA256.hash(submodule, "hex")) };
}

/** Every file that the snapshot holds, those of its submodules too. */
export function filesOf({ files, submodules }: Snapshot): Snapshot["files"] {
  const inner = submodules.flatMap(([folder, snapshot]) =>
    filesOf(snapshot).map(([path, version]): Snapshot["files"][0] => [join(folder, path), version]),
  );
  return [...files, ...inner];
}

export function largeFiles(snapshot: Snapshot): string[] {
  return filesOf(snapshot).flatMap(([path, version]) => (version === "large" ? path : []));
}

/** Stores these files. One whose stamp is the same as at the last look is not read. */
export async function readFiles(
  { top, blobs, cache, home, signal }: Look,
  paths: string[],
): Promise<Map<string, Version>> {
  const knownFile = join(cache, "known.json");
  const known = await readKnown(knownFile);
  const [rawTop, rawHome] = [raw(top), raw(home)];
  const folders = new Map<string, boolean>();
  const versions = new Map<string, Version>();
  const due: [path: string, stats: Stats][] = [];
  const startedAt = Date.now();

  const found: { path: string; stats?: Stats }[] = [];
  for await (const path of paced([...new Set(paths)].sort())) {
    const whole = join(rawTop, path);
    if (!isInside(rawHome, whole)) found.push({ path, stats: fileAt(whole, folders) });
  }
  let room: number = checkpointLimits.totalBytes;
  const smallestFirst = found.toSorted((a, b) => (a.stats?.size ?? 0) - (b.stats?.size ?? 0));
  for await (const { path, stats } of paced(smallestFirst)) {
    room -= stats?.size ?? 0;
    const [stamp, content] = known.get(path) ?? [];
    if (!stats) versions.set(path, null);
    else if (isPlaceholder(stats) && /(^|\/)\./.test(path)) continue;
    else if (room < 0 || stats.size > checkpointLimits.fileBytes) versions.set(path, "large");
    else if (content && stamp === stampOf(stats) && blobs.has(content.blob)) versions.set(path, content);
    else due.push([path, stats]);
  }

  const queue = due.values();
  async function readDue(): Promise<void> {
    for (const [path, stats] of queue) {
      signal.throwIfAborted();
      const version = await readVersion(blobs, join(rawTop, path), stats);
      versions.set(path, version);
      const tick = stats.ctimeMs % 1000 === 0 ? TICK_MS.ofWholeSeconds : TICK_MS.usual;
      if (isContent(version) && stats.ctimeMs < startedAt - tick) known.set(path, [stampOf(stats), version]);
    }
  }
  const outcomes = await Promise.allSettled(Array.from({ length: PARALLEL_READS }, readDue));
  // Even a look that ran out of time has made the next one shorter.
  if (due.length > 0)
    await writeFile(knownFile, JSON.stringify([...known].filter(([path]) => versions.has(path))));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return new Map(
    found.flatMap(({ path }) => (versions.has(path) ? [[path, versions.get(path) ?? null]] : [])),
  );
}

async function readKnown(file: string): Promise<Known> {
  try {
    return new Map(await Bun.file(file).json());
  } catch (error) {
    if (hasCode(error, "ENOENT") || error instanceof SyntaxError) return new Map();
    throw error;
  }
}
