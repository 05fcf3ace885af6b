import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.tsx";
import { drawMarkdown, Markdown } from "./markdown.tsx";
import { createCutter, type Piece } from "./pieces.ts";

/** Markdown that may still be growing at its end. */
export function StreamedMarkdown({ text, growing }: { text: string; growing: boolean }): VNode {
  return growing ? <Growing text={text} /> : <Markdown text={text} />;
}

function Growing({ text }: { text: string }): VNode {
  const cut = useMemo(createCutter, []);
  const { finished, last } = cut(text);
  // Preact skips an element that it has drawn before, however much is inside it.
  const above = useMemo(() => <Finished pieces={finished} />, [finished]);
  return (
    <div class="prose">
      {above}
      <PieceView piece={last} />
    </div>
  );
}

function Finished({ pieces }: { pieces: readonly Piece[] }): VNode[] {
  const drawn = useMemo((): VNode[] => [], []);
  for (const piece of pieces.slice(drawn.length)) drawn.push(<PieceView piece={piece} />);
  return [...drawn];
}

function PieceView({ piece }: { piece: Piece }): VNode {
  if (piece.kind === "code") return <Code language={piece.language} parts={piece.parts} />;
  return <>{drawMarkdown(piece.text)}</>;
}
