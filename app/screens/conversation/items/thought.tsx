import type { VNode } from "preact";
import { StreamedMarkdown } from "../../../ui/markdown/streamed.tsx";
import { Fold } from "../fold.tsx";
import type { ItemProps } from "./props.ts";

export function Thought({ item, growing }: ItemProps<"thought">): VNode {
  return (
    <Fold title="Thought">
      <StreamedMarkdown text={item.text} growing={growing} />
    </Fold>
  );
}
