import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { revealInvisible } from "../../shared/text/invisible-characters.ts";
import { CodeBox } from "./code-box.tsx";
import { type DiffLine, diffLines } from "./diff-lines.ts";

export function Diff({ text, title = "Changes" }: { text: string; title?: string }): VNode {
  const lines = useMemo(() => diffLines(revealInvisible(text)), [text]);
  const total = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  return (
    <CodeBox title={`${title} · +${total("added")} −${total("removed")}`} text={() => text} wrap>
      {lines.map((line) => (
        <span class={`diff-line ${line.kind}`}>{`${line.text}\n`}</span>
      ))}
    </CodeBox>
  );
}
