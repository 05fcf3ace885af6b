// Gives what an agent shows its place in the transcript.
import type { Task, ToolCall } from "../../shared/agent.ts";
import type { WorkerEvent } from "../../shared/worker.ts";
import type { DriverEvent } from "../providers/driver.ts";

const TITLE_CHARACTERS = 300;
const OUTPUT_CHARACTERS = 16_000;
const DIFF_CHARACTERS = 64_000;
/** Longer text goes on in a new item, so that an agent that never stops cannot make one of any size. */
const TEXT_CHARACTERS = 2_000_000;

type Shown = Extract<DriverEvent, { type: "text" | "tool" | "task" }>;

export interface Transcript {
  show(event: Shown): void;
  /** Text after this begins a new item. */
  breakText(): void;
  /** The latest reply of this turn. */
  lastReply(): string;
  /** The ids of tool calls under way. */
  runningTools(): string[];
  beginTurn(): void;
  /** Closes the tool calls that the agent left open. */
  endTurn(succeeded: (id: string) => boolean): void;
  /** The agent has gone, and its tasks with it. */
  endTasks(): void;
}

export function createTranscript(send: (event: WorkerEvent) => void): Transcript {
  const running = new Map<string, ToolCall>();
  const tasks = new Map<string, Task>();
  /** Agents reuse tool ids from turn to turn, so a key is made afresh in each. */
  const toolKeys = new Map<string, string>();
  let items = 0;
  let open:
    | { key: string; kind: string; messageId?: string; halfCharacter: string; length: number }
    | undefined;
  let reply = "";

  function showText({ kind, text, messageId }: Extract<Shown, { type: "text" }>): void {
    if (open?.kind !== kind || open.messageId !== messageId) {
      if (text.trim() === "") return;
      open = { key: `text-${++items}`, kind, messageId, halfCharacter: "", length: 0 };
      if (kind === "agent") reply = "";
    }
    // Each piece is stored as UTF-8, which has no way to write half of a surrogate pair.
    const joined = open.halfCharacter + text;
    const whole = joined.replace(/[\ud800-\udbff]$/, "");
    open.halfCharacter = joined.slice(whole.length);
    if (kind === "agent") reply += whole;
    if (whole !== "") send({ type: "text", key: open.key, kind, text: whole.toWellFormed() });
    open.length += whole.length;
    if (open.length > TEXT_CHARACTERS && open.halfCharacter === "") open = undefined;
  }

  function showTool(id: string, whole: ToolCall): void {
    let key = toolKeys.get(id);
    if (!key) {
      key = `tool-${++items}`;
      toolKeys.set(id, key);
      open = undefined;
    }
    const tool = shortenTool(whole);
    if (tool.status === "running") running.set(id, tool);
    else running.delete(id);
    send({ type: "tool", key, tool });
  }

  function showTask(id: string, change: Partial<Task>): void {
    const { title, kind = "background", status = "running", output } = { ...tasks.get(id), ...change };
    if (title === undefined) return;
    if (!tasks.has(id)) open = undefined;
    const task = { title, kind, status, output: shorten(output, OUTPUT_CHARACTERS) };
    tasks.set(id, status === "running" ? task : { title, kind, status });
    send({ type: "task", key: `task-${id}`, task });
  }

  return {
    show(event) {
      if (event.type === "text") showText(event);
      else if (event.type === "tool") showTool(event.id, event.tool);
      else showTask(event.id, event.task);
    },
    breakText() {
      open = undefined;
    },
    lastReply: () => reply,
    runningTools: () => [...running.keys()],
    beginTurn() {
      open = undefined;
      reply = "";
      for (const id of toolKeys.keys()) if (!running.has(id)) toolKeys.delete(id);
    },
    endTurn(succeeded) {
      open = undefined;
      for (const [id, tool] of running) showTool(id, { ...tool, status: succeeded(id) ? "done" : "failed" });
    },
    endTasks() {
      for (const [id, task] of tasks) if (task.status === "running") showTask(id, { status: "stopped" });
    },
  };
}

export function shortenTool(whole: ToolCall): ToolCall {
  return {
    ...whole,
    title: whole.title.slice(0, TITLE_CHARACTERS).toWellFormed(),
    input: shorten(whole.input, OUTPUT_CHARACTERS),
    output: shorten(whole.output, OUTPUT_CHARACTERS),
    diff: shorten(whole.diff, DIFF_CHARACTERS),
  };
}

/** Keeps both ends: a command's start says what it did, and its end how that went. */
function shorten(text: string | undefined, most: number): string | undefined {
  if (text === undefined || text.length <= most) return text;
  const gap = `\n… ${text.length - most} characters left out …\n`;
  return (text.slice(0, most / 2) + gap + text.slice(-most / 2)).toWellFormed();
}
