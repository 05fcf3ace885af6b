// Markdown of any length. What is growing or long is drawn in pieces, and a long text streams to itself, a step in each frame.
import { createContext, type VNode } from "preact";
import { useContext, useMemo, useRef } from "preact/hooks";
import { PLAIN_STEP_EFFORT, STEP_EFFORT, stepEnd } from "../effort.ts";
import { useGradually } from "../gradual.tsx";
import { Code } from "./fenced.tsx";
import { drawFence, drawLabel, drawMarkdown, Table } from "./markdown.tsx";
import { directionOf, type Node, parse, type References, referencesOf, refersTo } from "./parse.ts";
import { createSplitter, type Piece } from "./pieces.ts";

/**
 * Pieces are grouped into blocks, because at each chunk the browser lays out every sibling but skips
 * what is inside it.
 */
const PIECES_IN_A_BLOCK = 24;
/** About 90,000 characters. When a text stops growing, all its pieces that have reference links are redrawn in one frame. */
const MOST_LINKED_EFFORT = 15 * STEP_EFFORT;

const WholeTextReferences = createContext<References | undefined>(undefined);

interface MarkdownProps {
  text: string;
  /** More may be added at its end. */
  growing?: boolean;
  /** A label has only code, emphasis and formulas. */
  isLabel?: boolean;
}

export function Markdown({ text, growing, isLabel }: MarkdownProps): VNode {
  const earlier = useRef({ source: "", rewrites: 0 }).current;
  return useMemo(() => {
    if (isLabel) return drawLabel(text);
    if (!growing && isDrawnAtOnce(text)) return <div class="prose">{drawMarkdown(text)}</div>;
    // Only a whole line can close a fence or be a table's row.
    const source = growing ? text : `${text}\n`;
    // Pieces can only be added to, so a text that has changed otherwise starts afresh.
    if (source.slice(0, earlier.source.length) !== earlier.source) earlier.rewrites += 1;
    earlier.source = source;
    const isLinked = !growing && stepEnd(text, 0, MOST_LINKED_EFFORT) === text.length;
    return (
      <WholeTextReferences.Provider value={isLinked ? referencesOf(text) : undefined}>
        <InPieces key={earlier.rewrites} text={source} />
      </WholeTextReferences.Provider>
    );
  }, [text, growing, isLabel]);
}

/** True of nearly every reply. */
function isDrawnAtOnce(text: string): boolean {
  return stepEnd(text, 0, 3 * STEP_EFFORT) === text.length;
}

function InPieces({ text }: { text: string }): VNode {
  const effort = useRef(STEP_EFFORT);
  const reached = useGradually(text.length, (from) => stepEnd(text, from, effort.current));
  const split = useMemo(createSplitter, []);
  const { finished, last } = split(text.slice(0, reached));
  if (last.kind === "plain") effort.current = PLAIN_STEP_EFFORT;

  // Preact skips an element that it has drawn before, however much is inside it. The last piece is drawn in the
  // place that it will keep, so that a long one is not drawn afresh when it ends.
  const { views, blocks } = useMemo(() => ({ views: [] as VNode[], blocks: [] as VNode[] }), []);
  for (const piece of finished.slice(views.length)) views.push(<PieceView piece={piece} isFinished />);
  const openViews = (): VNode[] => views.slice(blocks.length * PIECES_IN_A_BLOCK);
  while (openViews().length >= PIECES_IN_A_BLOCK)
    blocks.push(<div class="pieces">{openViews().slice(0, PIECES_IN_A_BLOCK)}</div>);
  const open = [...openViews(), <PieceView piece={last} isBehind={reached < text.length} />];
  return <div class="prose">{[...blocks, <div class="pieces">{open}</div>]}</div>;
}

interface PieceProps {
  piece: Piece;
  isFinished?: boolean;
  /** More of it may have arrived than is drawn. */
  isBehind?: boolean;
}

function PieceView({ piece, isFinished, isBehind }: PieceProps): VNode {
  if (piece.kind === "prose") return <Parsed text={piece.text} />;
  if (piece.kind === "table") return <GrowingTable {...piece} />;
  if (piece.kind === "plain") {
    return (
      <>
        <p class="hint">This text is very long, so the rest is shown as it was written.</p>
        <p>
          {piece.parts.map((part) => (
            <span class="text-part">{part}</span>
          ))}
        </p>
      </>
    );
  }
  const code = isFinished ? piece.parts.join("") : undefined;
  if (code !== undefined && isDrawnAtOnce(code)) return <>{drawFence(piece.title, code)}</>;
  return <Code {...piece} isPartial={isBehind} />;
}

function GrowingTable({ head, parts }: { head: string; parts: string[] }): VNode {
  return (
    <Table dir={useMemo(() => directionOf(parse(head)), [head])}>
      <TableSection text={head} tag="thead" />
      {parts.map((rows) => (
        <TableSection text={head + rows} tag="tbody" />
      ))}
    </Table>
  );
}

/** One section of the table that `text` is, and whatever the parser does not take for a part of it. */
function TableSection({ text, tag }: { text: string; tag: string }): VNode {
  const pick = (nodes: Node[]): Node[] =>
    nodes.flatMap((node) =>
      typeof node === "object" && node.tag === "table"
        ? node.children.filter((section) => typeof section === "object" && section.tag === tag)
        : node,
    );
  return <Parsed text={text} pick={pick} />;
}

function Parsed({ text, pick }: { text: string; pick?(nodes: Node[]): Node[] }): VNode {
  const all = useContext(WholeTextReferences);
  const references = all && refersTo(text, all) ? all : undefined;
  return useMemo(() => <>{drawMarkdown(text, references, pick)}</>, [text, references]);
}
