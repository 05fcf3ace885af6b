// Claude Code's sub-agents and background commands. Plain ACP does not carry them, so its own messages are read.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import * as z from "zod";
import { hasCode } from "../../../shared/errors.ts";
import type { DriverEvent } from "../driver.ts";

const OUTPUT_TAIL_BYTES = 8192;

export const TASK_MESSAGES = ["task_started", "task_progress", "task_notification"].map((subtype) => ({
  type: "system",
  subtype,
}));

const messageSchema = z.discriminatedUnion("subtype", [
  z.object({
    subtype: z.literal("task_started"),
    task_id: z.string(),
    description: z.string(),
    task_type: z.string().optional(),
    is_backgrounded: z.boolean().optional(),
  }),
  z.object({
    subtype: z.literal("task_progress"),
    task_id: z.string(),
    description: z.string(),
    summary: z.string().optional(),
  }),
  z.object({
    subtype: z.literal("task_notification"),
    task_id: z.string(),
    status: z.enum(["completed", "failed", "stopped"]),
    summary: z.string(),
    output_file: z.string().optional(),
    usage: z.unknown().optional(),
  }),
]);

export function taskEvents(params: unknown): DriverEvent[] {
  const message = z.object({ message: messageSchema }).safeParse(params).data?.message;
  if (!message) return [];
  const id = message.task_id;
  if (message.subtype === "task_started") {
    const kind = message.task_type === "local_bash" ? "background" : "subagent";
    const isOrdinaryCommand = kind === "background" && message.is_backgrounded === false;
    return isOrdinaryCommand ? [] : [{ type: "task", id, task: { title: message.description, kind } }];
  }
  if (message.subtype === "task_progress") {
    return [{ type: "task", id, task: { output: message.summary ?? message.description } }];
  }
  // Only a sub-agent reports usage, and its file is a transcript rather than output.
  const printed = message.output_file && !message.usage ? tailOf(message.output_file) : "";
  const status = message.status === "completed" ? "done" : message.status;
  return [{ type: "task", id, task: { status, output: `${printed}\n${message.summary}`.trim() } }];
}

function tailOf(path: string): string {
  let file: number;
  try {
    file = openSync(path, "r");
  } catch (error) {
    if (hasCode(error, "ENOENT")) return "";
    throw error;
  }
  const tail = Buffer.alloc(OUTPUT_TAIL_BYTES);
  const length = readSync(file, tail, 0, tail.length, Math.max(0, fstatSync(file).size - tail.length));
  closeSync(file);
  return tail.toString("utf8", 0, length);
}
