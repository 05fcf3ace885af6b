// Copilot's events say only that its tasks or to-dos have changed, so this fetches the new lists.
import type { CopilotSession, SessionEvent } from "@github/copilot-sdk";
import type { AgentFacts, Task } from "../../../../shared/agents/agent.ts";
import type { DriverOptions } from "../driver.ts";
import { createTaskOutputs } from "../task-output.ts";

const TASK_STATUSES: Record<string, Task["status"]> = {
  running: "running",
  idle: "done",
  completed: "done",
  failed: "failed",
  cancelled: "stopped",
};

type Todo = NonNullable<AgentFacts["todos"]>[number];
const TODO_STATUSES: Record<string, Todo["status"]> = { in_progress: "in_progress", done: "completed" };

export function createLookups({ rpc }: CopilotSession, { host, signal }: DriverOptions) {
  const outputs = createTaskOutputs(host, signal);
  const shown = new Map<string, Task["status"]>();
  const due = new Set<() => Promise<void>>();
  let work = Promise.resolve();

  async function showTasks(): Promise<void> {
    const { tasks } = await rpc.tasks.list();
    // Cancelling a turn ends its background commands too, and they leave the list without a last status.
    for (const [id, status] of shown) {
      if (status !== "running" || tasks.some((task) => task.id === id)) continue;
      host.emit({ type: "task", id, task: { status: "stopped" } });
      shown.delete(id);
      outputs.end(id);
    }
    for (const info of tasks) {
      const { id, description: title } = info;
      const status = TASK_STATUSES[info.status] ?? "running";
      if (status !== "running" && shown.get(id) === status) continue;
      if (info.type === "agent") {
        const output = info.error ?? info.result ?? info.latestResponse ?? undefined;
        host.emit({ type: "task", id, task: { title, kind: "subagent", status, output } });
      } else if (info.type === "shell" && info.executionMode === "background") {
        if (status === "running") outputs.follow(id, () => outputOf(id));
        else outputs.end(id);
        const output = await outputOf(id);
        host.emit({ type: "task", id, task: { title, kind: "background", status, output, stopId: id } });
      } else continue;
      shown.set(id, status);
    }
  }

  async function outputOf(id: string): Promise<string> {
    const { progress } = await rpc.tasks.getProgress({ id });
    return progress?.type === "shell" ? progress.recentOutput : "";
  }

  async function showTodos(): Promise<void> {
    const { rows } = await rpc.plan.readSqlTodos();
    const todos = rows.map(
      ({ title, status }): Todo => ({ text: title ?? "", status: TODO_STATUSES[status ?? ""] ?? "pending" }),
    );
    host.emit({ type: "facts", facts: { todos } });
  }

  function schedule(lookup: () => Promise<void>): void {
    if (due.has(lookup)) return;
    due.add(lookup);
    work = work
      .then(() => {
        due.delete(lookup);
        return lookup();
      })
      .catch((error: unknown) => console.error("Could not ask Copilot what has changed:", error));
  }

  return {
    onEvent({ type }: SessionEvent): void {
      if (type === "session.todos_changed") schedule(showTodos);
      if (type === "session.background_tasks_changed" || type.startsWith("subagent.")) schedule(showTasks);
    },
    /** Resolves when all pending fetches have finished. */
    settled: (): Promise<void> => work,
  };
}
