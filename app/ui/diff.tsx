import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type DiffLine, diffLines } from "../../shared/text/diff-lines.ts";
import { revealInvisible } from "../../shared/text/invisible-characters.ts";
import { CodeBox } from "./code-box.tsx";
import { Gradually, LongText } from "./gradual.tsx";

interface DiffProps {
  text: string;
  title?: string;
  /** What is written just above it. The lines that only name a file again are left out. */
  under?: string;
}

const LINES_IN_A_STEP = 300;

export function Diff({ text, title = "Changes", under }: DiffProps): VNode {
  const { totals, steps } = useMemo(() => read(text, under), [text, under]);
  return (
    <CodeBox title={`${title} · ${totals}`} text={() => text} wrap>
      <Gradually parts={steps} draw={(lines) => lines.map(drawLine)} />
    </CodeBox>
  );
}

function read(text: string, under?: string): { totals: string; steps: DiffLine[][] } {
  const lines = diffLines(revealInvisible(text));
  const total = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  const names = lines.filter(({ kind }) => kind === "file");
  const isNamed =
    names.every((line, at) => line === lines[at]) &&
    under?.includes(names.at(-1)?.text.split(/[ /]/).at(-1) ?? "");
  const steps: DiffLine[][] = [];
  for (let at = isNamed ? names.length : 0; at < lines.length; at += LINES_IN_A_STEP)
    steps.push(lines.slice(at, at + LINES_IN_A_STEP));
  return { totals: `+${total("added")} −${total("removed")}`, steps };
}

function drawLine({ kind, text }: DiffLine): VNode {
  return (
    <span class={`diff-line ${kind}`}>
      <LongText text={`${text}\n`} />
    </span>
  );
}
