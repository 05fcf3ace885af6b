import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../../shared/http/errors.ts";
import { readText } from "../files/text-file.ts";
import type { Home } from "./home.ts";

export const START_FAILED = "The relay could not start: ";
export const UNHANDLED = "A failure was not handled, which is a bug in Beckon";

const FILE_BYTES = 1024 * 1024;
const OLDER_FILES = 3;
const WORKER_LOG_KEPT_MS = 14 * 24 * 3600_000;

export function relayLogPath(home: Home): string {
  return join(home.logs, "relay.log");
}

/** A log and its older parts, oldest first. Not all need exist. */
function logParts(path: string): string[] {
  return [...Array.from({ length: OLDER_FILES }, (_, index) => `${path}.${OLDER_FILES - index}`), path];
}

/** The whole lines of all its parts. */
export function readLog(path: string): string[] {
  return logParts(path).map(readText).join("").split("\n").slice(0, -1);
}

/** The error of a relay that failed to start after `time`, if the log has one. */
export function startFailureSince(home: Home, time: number): string | undefined {
  const lines = readText(relayLogPath(home)).split("\n");
  const [stamp = "", cause] =
    lines.findLast((line) => line.includes(START_FAILED))?.split(START_FAILED) ?? [];
  return Date.parse(stamp.trim()) >= time ? cause : undefined;
}

/** Returns a function that appends to a log which rotates. It never throws: a full disk must not end the relay. */
export function rotatingLog(path: string): (line: string) => void {
  let hasWarned = false;
  return (line) => {
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size + Buffer.byteLength(line) > FILE_BYTES) rotate(path);
      appendFileSync(path, line, { mode: 0o600 });
      hasWarned = false;
    } catch (error) {
      if (!hasWarned) process.stderr.write(`Could not write to ${path}: ${messageOf(error)}\n`);
      hasWarned = true;
    }
  };
}

function rotate(path: string): void {
  const parts = logParts(path);
  for (const [index, older] of parts.entries()) {
    const newer = parts[index + 1];
    if (newer && existsSync(newer)) renameSync(newer, older);
  }
}

/** Deletes old worker logs. A worker empties its log when it starts, so active conversations need no pruning. */
export function pruneWorkerLogs(home: Home): void {
  const names = existsSync(home.logs) ? readdirSync(home.logs) : [];
  for (const name of names.filter((each) => each.startsWith("worker-"))) {
    const path = join(home.logs, name);
    if (statSync(path).mtimeMs < Date.now() - WORKER_LOG_KEPT_MS) rmSync(path);
  }
}
