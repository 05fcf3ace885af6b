import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { revealInvisible } from "../../shared/text/invisible-characters.ts";
import { CodeBox } from "./code-box.tsx";

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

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

interface DiffLine {
  kind: "file" | "hunk" | "added" | "removed" | "context";
  text: string;
}

/**
 * Classifies every line of a unified diff. The owner may be approving it, so no line may be dropped, and
 * `parsePatch` drops or rejects what it does not understand. Within a hunk, "--- a" is a removed line and not
 * a file's name.
 */
export function diffLines(diff: string): DiffLine[] {
  let sidesLeft = 0;
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((text): DiffLine => {
      const hunk = HUNK.exec(text);
      if (hunk) {
        sidesLeft = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
        return { kind: "hunk", text };
      }
      if (sidesLeft <= 0 && /^(--- |\+\+\+ |diff |index |Index: |===)/.test(text))
        return { kind: "file", text };
      if (text.startsWith("\\")) return { kind: "hunk", text };
      const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "context";
      sidesLeft -= kind === "context" ? 2 : 1;
      return { kind, text };
    });
}
