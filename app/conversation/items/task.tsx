import type { VNode } from "preact";
import { PlainBox } from "../../ui/code-box.tsx";
import { Fold } from "../fold.tsx";
import { Progress } from "./progress.tsx";
import type { ItemProps } from "./props.ts";

export function TaskView({ item: { task } }: ItemProps<"task">): VNode {
  const kind = task.kind === "subagent" ? "Sub-agent" : "In the background";
  return (
    <Fold title={`${kind}: ${task.title}`} status={<Progress status={task.status} />}>
      {task.output ? <PlainBox title="Output" text={task.output} /> : <p class="hint">No output yet.</p>}
    </Fold>
  );
}
