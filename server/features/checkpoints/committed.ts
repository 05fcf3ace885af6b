// Reads what a commit holds, for the files that a snapshot did not have to copy.
import { constants } from "node:fs";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { raw, readable } from "../../platform/files/raw-paths.ts";
import type { Git } from "../../platform/git/git.ts";
import type { Blobs } from "./blobs.ts";
import { names } from "./private-index.ts";
import { isContent, isLink, type Version } from "./versions.ts";

interface TreeEntry {
  mode: number;
  object: string;
  size: number;
}

const SUBMODULE_MODE = 0o160000;
/** With more paths than this, the whole tree is listed. */
const NAMED_PATHS = 200;

/** A commit says only whether a file is executable. Its other permissions are taken to be as they are now. */
export function modeOf({ mode }: TreeEntry, now: Version | undefined): number {
  if (mode === constants.S_IFLNK) return mode;
  const isFile = isContent(now) && !isLink(now);
  if (isFile && ((now.mode ^ mode) & 0o100) === 0) return now.mode;
  const plain = (isFile ? now.mode : constants.S_IFREG | (0o666 & ~process.umask())) & ~0o111;
  return mode & 0o100 ? plain | ((plain & 0o444) >> 2) : plain;
}

/** The files that differ between two commits, less those that a sparse checkout leaves out. */
export async function committedBetween(git: Git, from?: string, to?: string): Promise<string[]> {
  if (from === to) return [];
  const listing = ["-r", "-z", "--name-only"];
  const differences =
    from && to
      ? ["diff-tree", ...listing, "--no-renames", "--ignore-submodules=all", from, to]
      : ["ls-tree", ...listing, from ?? to ?? ""];
  const [paths, tagged] = await Promise.all([names(git, differences), names(git, ["ls-files", "-z", "-t"])]);
  const skipped = new Set(tagged.filter((entry) => entry.startsWith("S")));
  return paths.filter((path) => !skipped.has(`S ${path}`));
}

export async function entriesOf(
  git: Git,
  commit: string | undefined,
  paths: string[],
): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  if (!commit || paths.length === 0) return entries;
  const canName = paths.length <= NAMED_PATHS && paths.every((path) => raw(readable(path)) === path);
  const wanted = new Set(paths);
  const listing = ["ls-tree", "-r", "-z", "-l", commit, "--", ...(canName ? paths.map(readable) : [])];
  for (const line of await names(git, listing)) {
    const [, mode = "", object = "", size, path = ""] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line) ?? [];
    const entry = { mode: Number.parseInt(mode, 8), object, size: Number(size) };
    if (wanted.has(path) && entry.mode !== SUBMODULE_MODE) entries.set(path, entry);
  }
  return entries;
}

/** Copies git's objects to the blobs, a few megabytes at a time. Gives each one's name there. */
export async function storeBlobs(git: Git, blobs: Blobs, entries: TreeEntry[]): Promise<Map<string, string>> {
  const stored = new Map<string, string>();
  let total = 0;
  const small = entries.filter(({ size }) => size <= checkpointLimits.fileBytes);
  const batches = Map.groupBy(small, ({ size }) => {
    total += size + 100;
    return Math.floor(total / (checkpointLimits.fileBytes / 2));
  });
  for (const batch of batches.values()) {
    const input = batch.map(({ object }) => `${object}\n`).join("");
    const { bytes } = await git.run(["cat-file", "--batch=", "--buffer"], { input });
    // Each comes as an empty line, its bytes and a line end.
    let at = 0;
    for (const { object, size } of batch) {
      stored.set(object, await blobs.put(bytes.subarray(at + 1, at + 1 + size)));
      at += size + 2;
    }
  }
  return stored;
}
