import type { FunctionComponent, VNode } from "preact";
import type { Item } from "../../../../shared/conversations/items.ts";
import type { LiveItem } from "../../../relay/transcript.ts";
import { lazy } from "../../../ui/lazy.tsx";
import { Notice } from "./notice.tsx";
import { Prompt } from "./prompt.tsx";
import type { ItemProps } from "./props.ts";
import { Reply } from "./reply.tsx";
import { TaskView } from "./task.tsx";
import { Thought } from "./thought.tsx";
import { ToolCallView } from "./tool-call.tsx";

/** A kind that has no view here, such as one from a newer relay, is shown as its text. */
const views: { [Kind in Item["kind"]]?: FunctionComponent<ItemProps<Kind>> } = {
  user: Prompt,
  agent: Reply,
  thought: Thought,
  tool: ToolCallView,
  task: TaskView,
  notice: Notice,
  preview: lazy(async () => (await import("../../previews/preview-item.tsx")).PreviewItem),
};

export function ItemView({ live, ...rest }: Omit<ItemProps, "item"> & { live: LiveItem }): VNode {
  const item = live.value;
  const View = views[item.kind] as FunctionComponent<ItemProps> | undefined;
  return View ? <View item={item} {...rest} /> : <p class="hint">{item.text}</p>;
}
