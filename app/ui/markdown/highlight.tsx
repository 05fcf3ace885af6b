import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { colouredParts, type TextPart } from "./syntax.ts";

export function Highlighted({ text, language }: { text: string; language: string }): VNode {
  return useMemo(
    () => <span class="text-part">{drawParts(colouredParts(text, language))}</span>,
    [text, language],
  );
}

export function drawParts(parts: TextPart[]): ComponentChild[] {
  return parts.map((part) => (part.class ? <span class={part.class}>{part.text}</span> : part.text));
}
