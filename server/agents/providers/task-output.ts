// Shows what a background command prints while it runs. No agent sends an event for that, so it is polled.
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { hasCode } from "../../../shared/http/errors.ts";
import { endOf } from "../../../shared/text/clip.ts";
import type { DriverHost } from "./driver.ts";

export type TaskOutputs = ReturnType<typeof createTaskOutputs>;

const TAIL_BYTES = 8192;
/** Each update is stored and sent whole, so they are short, and rarer the longer a command has run. */
const LIVE_CHARACTERS = 3000;
const PAUSE_MS = { first: 250, longest: 3000 };

export function createTaskOutputs(host: DriverHost, signal: AbortSignal) {
  const followed = new Set<string>();

  async function poll(id: string, read: () => string | Promise<string>): Promise<void> {
    for (let pauseMs = PAUSE_MS.first; ; pauseMs = Math.min(pauseMs * 1.1, PAUSE_MS.longest)) {
      await Bun.sleep(pauseMs);
      await host.roomForOutput();
      const isWanted = (): boolean => followed.has(id) && !signal.aborted;
      const output = isWanted() && (await read());
      if (!isWanted()) return;
      if (output) host.emit({ type: "task", id, task: { output: endOf(output, LIVE_CHARACTERS) } });
    }
  }

  return {
    /** Does nothing if the task is followed already. */
    follow(id: string, read: () => string | Promise<string>): void {
      if (followed.has(id)) return;
      followed.add(id);
      poll(id, read).catch((error: unknown) => console.error("Could not read a task's output:", error));
    },
    end: (id: string): void => void followed.delete(id),
  };
}

/** Empty if there is no such file. A command in a sandbox could put a link or a pipe in its place. */
export function tailOf(path: string): string {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ELOOP")) return "";
    throw error;
  }
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) return "";
    const tail = Buffer.alloc(TAIL_BYTES);
    const length = readSync(file, tail, 0, tail.length, Math.max(0, stats.size - tail.length));
    return tail.toString("utf8", 0, length);
  } finally {
    closeSync(file);
  }
}
