import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import { count } from "../../../shared/text/count.ts";
import type { Transcript } from "../../relay/transcript.ts";
import { Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { TaskView } from "./items.tsx";

type Todo = NonNullable<AgentFacts["todos"]>[number];

const STATUS_WORDS: Record<Todo["status"], string> = {
  pending: "To do",
  in_progress: "In progress",
  completed: "Done",
};

/** One line for the agent's to-do list and its running tasks, which opens to all of them. */
export function TodosAndTasks({
  conversationId,
  transcript,
  isWorking,
}: {
  conversationId: string;
  transcript: Transcript;
  isWorking: boolean;
}): VNode {
  const [open, setOpen] = useState(false);
  const todos = transcript.facts.value.todos ?? [];
  // `peek` keeps streamed text from redrawing this. A change to a task replaces `items`, which does redraw
  // it.
  const tasks = transcript.items.value.map((item) => item.peek()).filter((item) => item.kind === "task");
  const running = tasks.filter(({ task }) => task.status === "running");
  const left = todos.filter(({ status }) => status !== "completed");
  const next = left.find(({ status }) => status === "in_progress") ?? left[0];

  return (
    <>
      {(next || running.length > 0) && (
        <button type="button" class="work" aria-haspopup="dialog" onClick={() => setOpen(true)}>
          {next && (
            <b>
              {todos.length - left.length} of {todos.length} done
            </b>
          )}
          <span class="fold-title">{next?.text ?? running.at(-1)?.text}</span>
          {running.length > 0 && <b>{count(running.length, "task")} running</b>}
          <Icon name="next" />
        </button>
      )}
      {open && (
        <Sheet title="To-dos and tasks" onClose={() => setOpen(false)}>
          <ol class="group" aria-label="To-do list">
            {todos.map((todo, index) => (
              <TodoRow key={`${index} ${todo.text}`} todo={todo} isWorking={isWorking} />
            ))}
          </ol>
          <div>
            {tasks.toReversed().map((item) => (
              <TaskView key={item.id} item={item} conversationId={conversationId} />
            ))}
          </div>
        </Sheet>
      )}
    </>
  );
}

function TodoRow({ todo: { text, status }, isWorking }: { todo: Todo; isWorking: boolean }): VNode {
  return (
    <li class={status === "completed" ? "row muted" : "row"}>
      <span class="todo-mark" role="img" aria-label={STATUS_WORDS[status]}>
        {status === "completed" && <Icon name="check" />}
        {status === "in_progress" && (isWorking ? <Spinner /> : <Icon name="next" />)}
      </span>
      {text}
    </li>
  );
}
