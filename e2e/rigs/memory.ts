import { readFileSync } from "node:fs";
import { hasCode } from "../../shared/http/errors.ts";

/** A figure of a process in MiB, on Linux. A process that has gone has none. */
export function memoryOf(pid: number, field: "Rss" | "Private_Dirty"): number {
  const text = readRollup(pid);
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0) / 1024;
}

export const privateMemory = (pid: number) => memoryOf(pid, "Private_Dirty");

function readRollup(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/smaps_rollup`, "latin1");
  } catch (error) {
    // One that has ended and is not yet reaped still has its folder.
    if (hasCode(error, "ENOENT", "ESRCH")) return "";
    throw error;
  }
}
