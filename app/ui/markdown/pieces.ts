// Splits Markdown into pieces as it streams in, so that each chunk redraws only the last piece. Each piece is
// parsed alone, so a list or a reference link that spans two looks wrong until the stream ends and the whole
// text is drawn.

/** A piece with no blank line to end it is cut once it is this long. */
const LONGEST_PIECE = 2000;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;

export type Piece = { kind: "prose"; text: string } | { kind: "code"; language: string; parts: string[] };

export interface Pieces {
  /** The same array until another piece is finished. */
  finished: readonly Piece[];
  last: Piece;
}

/** Returns a function that is given the whole text each time that it has grown. */
export function createSplitter(): (text: string) => Pieces {
  let finished: readonly Piece[] = [];
  /** How much of the text is in `finished`, `fence` or `open`. */
  let taken = 0;
  let open = "";
  let fence: { marker: string; language: string; parts: string[] } | undefined;

  function piece(text: string): Piece {
    return fence
      ? { kind: "code", language: fence.language, parts: [...fence.parts, text] }
      : { kind: "prose", text };
  }

  function finish(): void {
    if (fence || open.trim() !== "") finished = [...finished, piece(open)];
    open = "";
    fence = undefined;
  }

  function add(text: string): void {
    open += text;
    if (open.length < LONGEST_PIECE) return;
    if (fence) fence.parts.push(open);
    else finish();
    open = "";
  }

  function takeLine(line: string): void {
    const [, marker = "", language = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marker.startsWith(fence.marker) && language === "") finish();
      else add(line);
    } else if (marker) {
      finish();
      fence = { marker, language, parts: [] };
    } else {
      // What is indented after a blank line still belongs to the list item above it.
      if (/\n\s*\n$/.test(open) && /^\S/.test(line)) finish();
      add(line);
    }
  }

  return (text) => {
    const lines = text.slice(taken).split("\n");
    let unfinished = lines.pop() ?? "";
    for (const line of lines) takeLine(`${line}\n`);
    if (unfinished.length > LONGEST_PIECE) {
      const cut = unfinished.lastIndexOf(" ") + 1 || unfinished.length;
      add(unfinished.slice(0, cut));
      unfinished = unfinished.slice(cut);
    }
    taken = text.length - unfinished.length;
    return { finished, last: piece(open + unfinished) };
  };
}
