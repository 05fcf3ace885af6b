import type { VNode } from "preact";
import type { Task } from "../../../../shared/agents/agent.ts";
import { revealInvisible } from "../../../../shared/text/invisible-characters.ts";
import { PlainBox } from "../../../ui/code-box.tsx";
import { Fold } from "../fold.tsx";
import { Progress } from "./progress.tsx";
import type { ItemProps } from "./props.ts";

const KINDS: Record<Task["kind"], string> = {
  subagent: "Sub-agent",
  background: "In the background",
  timer: "Timer",
};

export function TaskView({ item }: ItemProps<"task">): VNode {
  return <TaskFold task={item.task} />;
}

export function TaskFold({ task }: { task: Task }): VNode {
  const nothing = task.status === "running" ? "No output yet." : "It reported no output.";
  return (
    <Fold
      title={`${KINDS[task.kind]}: ${revealInvisible(task.title)}`}
      status={<Progress status={task.status} />}
    >
      {task.output ? <PlainBox title="Output" text={task.output} /> : <p class="hint">{nothing}</p>}
    </Fold>
  );
}
