// Follows and stops Claude Code's background commands. Its adapter stops a task only for one vendor's editor, so this
// ends the command's processes, and Claude then reports it as ended.
import { appendFileSync, closeSync, constants, openSync } from "node:fs";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { printingTo } from "../../../platform/processes/open-files.ts";
import {
  membersOf,
  type ProcessTree,
  terminateMembers,
  treeOf,
} from "../../../platform/processes/process-tree.ts";
import type { DriverEvent, DriverOptions } from "../driver.ts";
import { createTaskOutputs, tailOf } from "../task-output.ts";

const GRACE_MS = 3000;
const OUTPUT_FILE = /written to: (\/.+?\/tasks\/([\w-]+)\.output)/;

const messageSchema = z.object({
  message: z.object({ subtype: z.string(), task_id: z.string(), tool_use_id: z.string().optional() }),
});

export function watchBackground({ host, signal }: DriverOptions) {
  const outputs = createTaskOutputs(host, signal);
  /** The call that started each running task. */
  const calls = new Map<string, string | undefined>();
  const trees = new Map<string, ProcessTree & { path: string }>();

  return {
    /** Takes one of Claude's own messages. */
    noteMessage(params: unknown): void {
      const { subtype, task_id: id = "", tool_use_id } = messageSchema.safeParse(params).data?.message ?? {};
      if (subtype === "task_started") calls.set(id, tool_use_id);
      if (subtype !== "task_notification") return;
      outputs.end(id);
      for (const map of [calls, trees]) map.delete(id);
    },
    /** Until a task ends, only the result of its call names the file to which it prints. */
    eventsOfUpdate(update: SessionUpdate, plain: DriverEvent[]): DriverEvent[] {
      if (update.sessionUpdate !== "tool_call_update") return [];
      const result = plain.find((event) => event.type === "tool")?.tool.output ?? "";
      const [, path, id] = OUTPUT_FILE.exec(result) ?? [];
      if (!path || !id || calls.get(id) !== update.toolCallId || trees.has(id)) return [];
      outputs.follow(id, () => tailOf(path));
      const tree = treePrintingTo(path);
      if (tree) trees.set(id, { ...tree, path });
      return tree ? [{ type: "task", id, task: { stopId: id } }] : [];
    },
    async stop(id: string): Promise<void> {
      const tree = trees.get(id);
      if (!tree) return;
      noteStop(tree.path);
      await terminateMembers(tree, GRACE_MS);
    },
  };
}

/** Claude is told only the exit code, and reads the file for the cause. Without this line it may run the command again. */
function noteStop(path: string): void {
  try {
    const file = openSync(
      path,
      constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW | constants.O_NONBLOCK,
    );
    appendFileSync(file, "\n[The owner stopped this command on purpose.]\n");
    closeSync(file);
  } catch (error) {
    console.error("Could not note that a command was stopped:", error);
  }
}

/**
 * Claude gives each command a process group. Only this worker's own processes are looked at, and the mark is one that
 * no process has.
 */
function treePrintingTo(path: string): ProcessTree | undefined {
  const mark = crypto.randomUUID();
  const worker = treeOf(process.pid, mark);
  const members = worker ? membersOf(worker) : [];
  const printing = printingTo(
    path,
    members.map(({ pid }) => pid),
  );
  const top = members.find(
    ({ pid, group, parent }) => pid === group && printing.includes(pid) && !printing.includes(parent),
  );
  return top && treeOf(top.pid, mark);
}
