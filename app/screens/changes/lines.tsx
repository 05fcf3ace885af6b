import type { ComponentChild, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Hunk, type HunkLine, oldSpan } from "../../../shared/features/changes.ts";
import { groupBy } from "../../../shared/group-by.ts";
import { clip } from "../../../shared/text/clip.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { LongText, useGradually } from "../../ui/gradual.tsx";
import { drawParts } from "../../ui/markdown/highlight.tsx";
import type { TextPart } from "../../ui/markdown/syntax.ts";
import { colourLines } from "./colours.ts";
import { type Comment, commentsOf, describeLine, findLine } from "./comments.ts";
import { CommentSheet, CommentView } from "./review.tsx";

const SIGNS = { added: "+", removed: "−", context: "" };
const DEEPEST_INDENT = 16;
/** A minified line would otherwise fill hundreds of screens. */
const FOLDED_ABOVE = 2000;
/** A part of a file is one step, so its marked line is there at once. */
const ROWS_IN_A_STEP = 1100;

interface LinesProps {
  conversationId: string;
  path: string;
  /** What the file was called, and so what earlier comments call it. */
  oldPath?: string;
  hunks: Hunk[];
  /** The number of a line to scroll to. */
  marked?: number;
  /** The commit whose diff this is. */
  commit?: string;
  /** What stands above each hunk, and with the index after the last, below them all. */
  between?(index: number): ComponentChild;
  /** Also draws the file's comments that are on none of these lines. */
  showsAllComments?: boolean;
}

/** Numbered lines that wrap, in colour, each with its comment. Tapping one comments on it. */
export function Lines({
  conversationId,
  path,
  oldPath,
  hunks,
  marked,
  commit,
  between,
  showsAllComments,
}: LinesProps): VNode {
  const { drafts } = useRelay();
  const [edited, setEdited] = useState<Comment>();
  const box = useRef<HTMLDivElement>(null);
  const runs = useMemo(() => runsOf(hunks), [hunks]);
  const comments = commentsOf(drafts, conversationId).filter((comment) =>
    [path, oldPath].includes(comment.path),
  );
  const byLine = groupBy(comments, (comment) => findLine(runs, comment));

  useLayoutEffect(() => {
    box.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  }, [marked]);

  // The rows are drawn once for each diff, and must call the latest listener.
  const onTap = useRef<(line: HunkLine) => void>(undefined);
  onTap.current = (line) => {
    if (getSelection()?.isCollapsed === false) return;
    const described = describeLine(runs.find((run) => run.includes(line)) ?? [line], line);
    setEdited(
      byLine.get(line)?.[0] ?? { id: newId(), path, number: line.number, line: described, commit, text: "" },
    );
  };
  const rows = useMemo(
    () => drawRows(path, runs, marked, (line) => onTap.current?.(line)),
    [path, runs, marked],
  );

  const commentsOn = (line?: HunkLine): VNode[] =>
    (byLine.get(line) ?? []).map((comment) => (
      <CommentView key={comment.id} comment={comment} isApart={!line} onEdit={setEdited} />
    ));
  const all = hunks.flatMap(({ lines }, index) => [
    between?.(index),
    ...lines.flatMap((line) => [rows.get(line), ...commentsOn(line)]),
  ]);
  const drawn = useGradually(all.length, (reached) => reached + ROWS_IN_A_STEP);
  return (
    <>
      <div ref={box} class="lines">
        {all.slice(0, drawn)}
        {between?.(hunks.length)}
        {showsAllComments && commentsOn(undefined)}
      </div>
      {edited && (
        <CommentSheet conversationId={conversationId} comment={edited} onClose={() => setEdited(undefined)} />
      )}
    </>
  );
}

/** Joins the lines of hunks that have no gap between them. */
function runsOf(hunks: Hunk[]): HunkLine[][] {
  const runs: HunkLine[][] = [];
  let reached: number | undefined;
  for (const { range, lines } of hunks) {
    const [start, end] = oldSpan(range);
    runs.push(start === reached ? [...(runs.pop() ?? []), ...lines] : lines);
    reached = end;
  }
  return runs;
}

function drawRows(
  path: string,
  runs: HunkLine[][],
  marked: number | undefined,
  onTap: (line: HunkLine) => void,
): Map<HunkLine, VNode> {
  const colours = colourLines(path, runs);
  const lines = runs.flat();
  const hasBareEndings = lines.some(({ ending }) => ending === "lf");
  const draw = (line: HunkLine, parts: TextPart[]): VNode => (
    <button
      key={keyOf(line)}
      type="button"
      class={`line ${line.kind}`}
      data-line={line.number}
      aria-current={line.number === marked ? "location" : undefined}
      onClick={() => onTap(line)}
    >
      <span class="line-number">{line.number}</span>
      <span>{SIGNS[line.kind]}</span>
      <span class="line-text" style={{ "--indent": indentOf(line.text) }}>
        {isPlainAndLong(parts) ? <LongText text={parts[0].text} /> : drawParts(parts)}
        {line.ending === "crlf" && hasBareEndings && <small> CRLF</small>}
        {line.ending === "none" && <small> no final newline</small>}
      </span>
    </button>
  );
  return new Map(
    lines.map((line) => {
      const parts = colours.get(line) ?? [];
      const isLong = line.text.length > FOLDED_ABOVE;
      return [
        line,
        isLong ? <LongLine key={keyOf(line)} line={line} parts={parts} draw={draw} /> : draw(line, parts),
      ];
    }),
  );
}

function isPlainAndLong(parts: TextPart[]): parts is [TextPart] {
  return parts.length === 1 && (parts[0]?.text.length ?? 0) > FOLDED_ABOVE;
}

function keyOf({ kind, number }: HunkLine): string {
  return `${kind} ${number}`;
}

interface LongLineProps {
  line: HunkLine;
  parts: TextPart[];
  draw(line: HunkLine, parts: TextPart[]): VNode;
}

/** Only its start, until the rest is asked for. */
function LongLine({ line, parts, draw }: LongLineProps): VNode {
  const [isWhole, setIsWhole] = useState(false);
  if (isWhole) return draw(line, parts);
  return (
    <>
      {draw(line, [{ text: clip(parts.map(({ text }) => text).join(""), FOLDED_ABOVE) }])}
      <p class="hunk-heading">
        <button type="button" class="more-context" onClick={() => setIsWhole(true)}>
          <b>Show more of this line</b>
        </button>
      </p>
    </>
  );
}

/** Where the rest of a wrapped line begins: a little deeper than the line, so the code keeps its shape. */
function indentOf(text: string): string {
  const leading = text.slice(0, text.length - text.trimStart().length).replaceAll("\t", "  ");
  return `${Math.min(leading.length, DEEPEST_INDENT) + 2}ch`;
}
