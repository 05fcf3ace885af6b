import { existsSync, readFileSync } from "node:fs";

/** A figure of a process in MiB, on Linux. A process that has gone has none. */
export function memoryOf(pid: number, field: "Rss" | "Private_Dirty"): number {
  const path = `/proc/${pid}/smaps_rollup`;
  const text = existsSync(path) ? readFileSync(path, "latin1") : "";
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0) / 1024;
}

export const privateMemory = (pid: number) => memoryOf(pid, "Private_Dirty");
