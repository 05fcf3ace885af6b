// Splits Markdown into pieces as it arrives, so that each chunk redraws only the last piece. Each piece is parsed alone,
// which bounds what any text can cost the parser.
import { type Fence, fenceAfter } from "../../../shared/text/fences.ts";
import { effortOf } from "../effort.ts";
import { BLOCK_OPENER, closerOf } from "./formula-syntax.ts";
import { isTableRule } from "./table-syntax.ts";

/** A piece with no blank line to end it is cut once it is this long. */
const LONGEST_PIECE = 2000;
/** A browser lays out all of a table at each new row, so a longer one goes on as another under the same header. */
const MOST_TABLE_PARTS = 8;
/** About 200,000 characters of ordinary Markdown. What follows is plain, since a page can hold only so many elements. */
const MOST_EFFORT = 400_000;
const PIECE_EFFORT = 100;

/** Of its parts, only the last still changes. */
type PieceInParts = { parts: string[] } & (
  | { kind: "code"; title: string }
  /** `head` is the header and the line under it, and each part is some of the rows. */
  | { kind: "table"; head: string }
  | { kind: "plain" }
);

export type Piece = { kind: "prose"; text: string } | PieceInParts;

export interface Pieces {
  /** Always the same array, which only grows. */
  finished: readonly Piece[];
  last: Piece;
}

/** Returns a function that is given the whole text each time that it has grown. */
export function createSplitter(): (text: string) => Pieces {
  const finished: Piece[] = [];
  /** How much of the text is in `finished`, `inParts` or `open`. */
  let taken = 0;
  let effort = 0;
  let open = "";
  let inParts: PieceInParts | undefined;
  let fence: Fence | undefined;
  /** Set within a formula, which a blank line does not end. */
  let formulaCloser: string | undefined;

  function piece(text: string): Piece {
    return inParts ? { ...inParts, parts: [...inParts.parts, text] } : { kind: "prose", text };
  }

  function finish(next?: PieceInParts): void {
    if (inParts || open.trim() !== "") {
      finished.push(piece(open));
      effort += PIECE_EFFORT;
    }
    open = "";
    inParts = next;
    formulaCloser = undefined;
  }

  function add(text: string): void {
    open += text;
    effort += effortOf(text);
    if (!inParts || open.length < LONGEST_PIECE) return;
    inParts.parts.push(open);
    open = "";
  }

  /** A block of code is never cut off, because its Copy must give all of it. */
  function isPlain(): boolean {
    if (effort > MOST_EFFORT && !fence && inParts?.kind !== "plain") finish({ kind: "plain", parts: [] });
    return inParts?.kind === "plain";
  }

  function takeLine(line: string): void {
    if (isPlain()) add(line);
    else if (fence) {
      fence = fenceAfter(fence, line);
      if (fence) add(line);
      else finish();
    } else if (inParts?.kind === "table" && line.includes("|")) {
      if (inParts.parts.length >= MOST_TABLE_PARTS) finish({ ...inParts, parts: [] });
      add(line);
    } else {
      if (inParts) finish();
      fence = fenceAfter(undefined, line);
      if (fence?.lead.trim()) add(fence.lead);
      if (fence) finish({ kind: "code", title: fence.title, parts: [] });
      else takeProse(line);
    }
  }

  function takeProse(line: string): void {
    const above = open.slice(open.lastIndexOf("\n", open.length - 2) + 1);
    if (isTableRule(line.trimEnd()) && above.includes("|")) {
      open = open.slice(0, -above.length);
      finish({ kind: "table", head: above + line, parts: [] });
      return;
    }
    // What is indented still belongs to the list item above it.
    const mayEnd = (!formulaCloser && above.trim() === "") || open.length >= LONGEST_PIECE;
    if ((mayEnd && /^\S/.test(line)) || open.length >= 2 * LONGEST_PIECE) finish();
    const [opener = ""] = formulaCloser ? [] : (BLOCK_OPENER.exec(line) ?? []);
    formulaCloser ??= closerOf(opener) || undefined;
    if (formulaCloser && line.includes(formulaCloser, opener.length)) formulaCloser = undefined;
    add(line);
  }

  /** For a line that is too long to wait for its end. */
  function takeStartOfLine(start: string): void {
    if (!isPlain() && inParts?.kind === "table") finish();
    add(start);
    if (!inParts) finish();
  }

  return (text) => {
    const lines = text.slice(taken).split("\n");
    let unfinished = lines.pop() ?? "";
    for (const line of lines) takeLine(`${line}\n`);
    if (unfinished.length > LONGEST_PIECE) {
      const cut = unfinished.lastIndexOf(" ") + 1 || unfinished.length;
      takeStartOfLine(unfinished.slice(0, cut));
      unfinished = unfinished.slice(cut);
    }
    taken = text.length - unfinished.length;
    return { finished, last: piece(open + unfinished) };
  };
}
