// Reads and writes one file exactly: its bytes and mode, or a link's target.
// A name need not be UTF-8, so every path here is raw.
import { constants, mkdirSync, renameSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { chmod, readFile, readlink, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { hasCode } from "../../../shared/http/errors.ts";
import { bytesOf } from "../../platform/files/raw-paths.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import type { Blobs } from "./blobs.ts";

/** `mode` has the file's type and its permissions. */
export type Content = { blob: string; mode: number };

/** Null where there is no file. A string says why what is there was not recorded. */
export type Version = Content | null | "large" | "ignored" | "repository" | "lost";

export interface Change {
  /** Raw and absolute. */
  path: string;
  before: Version;
  after: Version;
  /** Of an unrecorded file, before it was written to. */
  size?: number;
  /** Something else may have changed it before the relay could look, as after the turn had ended. */
  isLate?: boolean;
}

/** A file system's clock may be this far behind the relay's. */
export const CLOCK_LAG_MS = 10;
const DRAFT_NAME = ".beckon-undo.tmp";
const EXECUTABLE = 0o100;

export function isContent(version: Version | undefined): version is Content {
  return typeof version === "object" && version !== null;
}

export function isLink({ mode }: Content): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

/** As git compares them: of the permissions, only whether the file is executable. */
export function isAlike(a: Version, b: Version): boolean {
  if (!isContent(a) || !isContent(b)) return a === b;
  return a.blob === b.blob && ((a.mode ^ b.mode) & (constants.S_IFMT | EXECUTABLE)) === 0;
}

/** Whether the way to a path leads through real folders only. `known` saves looking at one twice. */
export function hasPlainParents(path: string, known = new Map<string, boolean>()): boolean {
  const parent = dirname(path);
  if (parent === path) return true;
  const isPlain =
    known.get(parent) ??
    (hasPlainParents(parent, known) && statsAt(bytesOf(parent))?.isDirectory() !== false);
  known.set(parent, isPlain);
  return isPlain;
}

/** Of a file or link. A folder counts as no file, and so does whatever lies beyond a link. */
export function fileAt(path: string, known?: Map<string, boolean>): Stats | undefined {
  const stats = hasPlainParents(path, known) ? statsAt(bytesOf(path)) : undefined;
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

/** Stores what is at a path. */
export async function readVersion(
  blobs: Blobs,
  path: string,
  stats: Stats | undefined,
  durable = false,
): Promise<Version> {
  if (!stats) return null;
  if (stats.size > checkpointLimits.fileBytes) return "large";
  // These flags keep a link or a pipe that has just taken the file's place from being followed or waited on.
  const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const reading = stats.isSymbolicLink()
    ? readlink(bytesOf(path), "buffer")
    : readFile(bytesOf(path), { flag });
  const content = await reading.catch((error: unknown) => {
    if (hasCode(error, "ENOENT")) return null;
    if (hasCode(error, "EACCES", "EPERM")) return "lost" as const;
    throw error;
  });
  if (content === null || content === "lost") return content;
  return {
    blob: await blobs.put(content, durable),
    mode: stats.isSymbolicLink() ? constants.S_IFLNK : stats.mode,
  };
}

/**
 * Makes a file what `after` says, in one step, provided that it is still what `before` says. False if it is not, or if
 * something else is in the way. Repeating it does no harm.
 */
export async function writeVersion(blobs: Blobs, { path, before, after }: Change): Promise<boolean> {
  if (!hasPlainParents(path)) return after === null;
  const draft = bytesOf(join(dirname(path), DRAFT_NAME));
  rmSync(draft, { force: true });
  const stats = fileAt(path);
  const found = await readVersion(blobs, path, stats);
  if (Bun.deepEquals(found, after)) return true;
  if (!Bun.deepEquals(found, before)) return false;
  const isUntouched = (): boolean => stampOf(fileAt(path)) === stampOf(stats);

  if (!isContent(after)) {
    if (!isUntouched()) return false;
    rmSync(bytesOf(path));
    return true;
  }
  const content = await blobs.get(after.blob);
  const isInTheWay = !stats && statsAt(bytesOf(path)) !== undefined && !removeEmptyFolder(path);
  if (!content || isInTheWay) return false;
  mkdirSync(bytesOf(dirname(path)), { recursive: true });
  try {
    if (isLink(after)) await symlink(content, draft);
    else {
      await writeFile(draft, content, { flag: "wx", mode: 0o600, flush: true });
      await chmod(draft, after.mode & 0o7777);
    }
    if (!isUntouched()) return false;
    renameSync(draft, bytesOf(path));
    return true;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** False if it is not an empty folder. */
export function removeEmptyFolder(path: string): boolean {
  try {
    rmdirSync(bytesOf(path));
    return true;
  } catch (error) {
    if (hasCode(error, "ENOTEMPTY", "EEXIST", "ENOTDIR", "ENOENT", "EBUSY")) return false;
    throw error;
  }
}
