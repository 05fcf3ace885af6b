import type { VNode } from "preact";
import { revealInvisible } from "../../../../shared/text/invisible-characters.ts";
import { PlainBox } from "../../../ui/code-box.tsx";
import { Diff } from "../../../ui/diff.tsx";
import { Fold } from "../fold.tsx";
import { Progress } from "./progress.tsx";
import type { ItemProps } from "./props.ts";

export function ToolCallView({ item: { tool } }: ItemProps<"tool">): VNode {
  const { title, action, status, input, diff, output } = tool;
  return (
    <Fold title={revealInvisible(title)} status={<Progress status={status} />}>
      {input && <PlainBox title={action === "execute" ? "Command" : "Input"} text={revealInvisible(input)} />}
      {diff && <Diff text={diff} />}
      {output && <PlainBox title="Output" text={output} />}
      {!input && !diff && !output && <p class="hint">The agent gave no details.</p>}
    </Fold>
  );
}
