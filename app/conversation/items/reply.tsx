import type { VNode } from "preact";
import { StreamedMarkdown } from "../../markdown/streamed.tsx";
import type { ItemProps } from "./props.ts";

export function Reply({ item, growing }: ItemProps<"agent">): VNode {
  return <StreamedMarkdown text={item.text} growing={growing} />;
}
