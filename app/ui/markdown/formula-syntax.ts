// Finds TeX before Markdown can take its `\`, `_` and `*` for its own, and tells it from prices and shell variables.
import type { StateBlock, StateInline } from "markdown-it";

export const LONGEST_FORMULA = 4000;

/** The first group that matches is the TeX. Within a line, a backtick means that code has begun. */
const INLINE = /^(?:\$\$((?:\\.|[^$\\`])+)\$\$|\$((?:\\.|[^$\\`\n])+)\$|\\\(([^`]+?)\\\)|\\\[([^`]+?)\\\])/s;
/** A line that begins so may begin a formula of several lines. */
export const BLOCK_OPENER = /^(?:\$\$|\\\[|\\begin\{[a-z]+\*?\})/i;

const SIGN_OF_TEX = /\\[a-z]|[\^_=]/i;
/** Two words in a row, or a number and a word. In a formula they would be inside `\text`. */
const PROSE = /[\p{L}\d]\s+\p{L}{2}|\p{L}{2}\s+[\p{L}\d]|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Hangul}"]/u;

export function closerOf(opener: string): string {
  return opener.replace("[", "]").replace("begin", "end");
}

export function inlineFormula(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  if (src[pos] !== "$" && src[pos] !== "\\") return false;
  const match = INLINE.exec(src.slice(pos, Math.min(posMax, pos + LONGEST_FORMULA)));
  if (!match) return false;
  const [source, doubled, dollared, round, square] = match;
  const tex = doubled ?? dollared ?? round ?? square ?? "";
  const end = pos + source.length;
  const isTex = source.startsWith("$")
    ? isBetweenDollars(tex, src[pos - 1] ?? "", src.slice(end, end + 3))
    : !isPattern(tex, src.slice(Math.max(0, pos - 100), pos)) &&
      (SIGN_OF_TEX.test(tex) || (!PROSE.test(tex) && (round !== undefined || /^\s|\+/.test(tex))));
  if (!isTex) return false;
  if (!silent) {
    const token = state.push("formula", "", 0);
    Object.assign(token, {
      content: tex,
      markup: source,
      block: doubled !== undefined || square !== undefined,
    });
  }
  state.pos = end;
  return true;
}

/** `\(\d+\)`, `\(.*\)` and sed's `s/\(a\)/\1/` are regular expressions. */
function isPattern(tex: string, before: string): boolean {
  return /(?<!\\)\\[dws](?:[+*?]|\{\d|$)|^\.[*+]|^\[[^\]]*\][*+]$/.test(tex) || /\bs\/\S*$/.test(before);
}

function isBetweenDollars(tex: string, before: string, after: string): boolean {
  // US$5, $5-$10, $HOME/$USER and ${a}${b}, but not $n$th.
  if (/[\w$]/.test(before) || /^(?!(?:th|st|nd|rd|s)\b)[\w{($]/.test(after)) return false;
  // cost=$5, total=$
  if (before === "=" && tex.endsWith("=")) return false;
  if (/^\s/.test(tex) !== /\s$/.test(tex) || /^[)\],;/'"]|\/$/.test(tex)) return false;
  if (SIGN_OF_TEX.test(tex)) return /\\[a-z]/i.test(tex) || !/\p{L}{3} \p{L}{2}/u.test(tex);
  return /[\p{L}\d]/u.test(tex) && !PROSE.test(tex) && !/^\s.*[\d,]\s$/.test(tex);
}

/** A formula on lines of its own, some of which may be blank or look like a list. */
export function blockFormula(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const [opener] = BLOCK_OPENER.exec(lineAt(state, first)) ?? [];
  if (!opener) return false;
  const closer = closerOf(opener);
  let source = "";
  for (let line = first; line < end && source.length < LONGEST_FORMULA; line++) {
    const text = lineAt(state, line);
    const isAnother = line > first && opener !== closer && text.startsWith(opener);
    if (isAnother || text.includes("`")) return false;
    source += line === first ? text : `\n${text}`;
    if (!text.includes(closer, line === first ? opener.length : 0)) continue;
    const closesAt = source.indexOf(closer, opener.length);
    const inner = source.slice(opener.length, closesAt);
    const isTex = SIGN_OF_TEX.test(inner) || (/^\s/.test(inner) && !PROSE.test(inner));
    if (closesAt + closer.length < source.length || !isTex) return false;
    if (silent) return true;
    const content = opener.startsWith("\\begin") ? source : inner;
    Object.assign(state.push("formula", "", 0), { content, markup: source });
    state.line = line + 1;
    return true;
  }
  return false;
}

/** Without its indentation, or the marks of the quotes that it is in. */
export function lineAt({ src, bMarks, tShift, eMarks }: StateBlock, line: number): string {
  return src.slice((bMarks[line] ?? 0) + (tShift[line] ?? 0), eMarks[line] ?? 0).trimEnd();
}
