import type { VNode } from "preact";
import { withCode } from "../../../ui/feedback.tsx";
import type { ItemProps } from "./props.ts";

export function Notice({ item }: ItemProps<"notice">): VNode {
  return <p class={`notice notice-${item.level} as-typed`}>{withCode(item.text)}</p>;
}
