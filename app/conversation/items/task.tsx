import type { VNode } from "preact";
import type { Task } from "../../../shared/agent.ts";
import { PlainBox } from "../../ui/code-box.tsx";
import { Fold } from "../fold.tsx";
import { Progress } from "./progress.tsx";
import type { ItemProps } from "./props.ts";

export function TaskView({ item }: ItemProps<"task">): VNode {
  return <TaskFold task={item.task} />;
}

export function TaskFold({ task }: { task: Task }): VNode {
  const kind = task.kind === "subagent" ? "Sub-agent" : "In the background";
  const nothing = task.status === "running" ? "No output yet." : "It reported no output.";
  return (
    <Fold title={`${kind}: ${task.title}`} status={<Progress status={task.status} />}>
      {task.output ? <PlainBox title="Output" text={task.output} /> : <p class="hint">{nothing}</p>}
    </Fold>
  );
}
