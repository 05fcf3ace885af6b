import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code, drawMarkdown, Markdown } from "./markdown.tsx";
import { createSplitter, type Piece } from "./pieces.ts";

/**
 * Finished pieces are grouped into blocks, because at each chunk the browser lays out every sibling but skips
 * what is inside it.
 */
const PIECES_IN_A_BLOCK = 24;

/** Markdown that may still be growing at its end. */
export function StreamedMarkdown({ text, growing }: { text: string; growing: boolean }): VNode {
  return growing ? <Growing text={text} /> : <Markdown text={text} />;
}

function Growing({ text }: { text: string }): VNode {
  const split = useMemo(createSplitter, []);
  const { finished, last } = split(text);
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
  const starts = [...drawn.keys()].filter((index) => index % PIECES_IN_A_BLOCK === 0);
  return starts.map((start) => (
    <div key={start} class="prose finished">
      {drawn.slice(start, start + PIECES_IN_A_BLOCK)}
    </div>
  ));
}

function PieceView({ piece }: { piece: Piece }): VNode {
  if (piece.kind === "code") return <Code language={piece.language} parts={piece.parts} />;
  return <>{drawMarkdown(piece.text)}</>;
}
