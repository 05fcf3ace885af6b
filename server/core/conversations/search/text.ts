// How messages and queries are cut into tokens. SQLite's own tokenizers find either words or
// three-character runs, so neither finds a two-character Chinese word or "C++". A change here needs a
// migration that puts every message back in the backlog.
import { endOf, startOf } from "../../../../shared/text/clip.ts";

/** These scripts use no spaces, or join particles to words, so each character is a token. */
const JOINED_SCRIPTS = ["Han", "Hira", "Kana", "Hang", "Thai", "Lao", "Khmr", "Mymr", "Tibt", "Arab", "Hebr"];
const JOINED = `[[${JOINED_SCRIPTS.map((script) => `\\p{scx=${script}}`).join("")}]--\\p{M}]`;
/** The last two are the voicing marks of half-width katakana. */
const MARKS = "[\\p{M}\\uFF9E\\uFF9F]*";
const TOKEN = new RegExp(
  `([[\\p{L}\\p{N}]--${JOINED}][[\\p{L}\\p{N}\\p{M}]--${JOINED}]*)|[^\\s\\p{C}\\p{M}]${MARKS}`,
  "gv",
);

/** A cut through UTF-8 leaves replacement characters, and a cut through a word leaves what would pass for another. */
const CUT_START = new RegExp(`^\\uFFFD*[[\\p{L}\\p{N}\\p{M}]--${JOINED}]*`, "v");
const LONGEST_CUT_END = 100;

const ASCII_WORD = /^[a-z0-9]+$/;
/** Accents, Hebrew and Arabic vowel points, and emoji's variation selectors. */
// biome-ignore lint/suspicious/noMisleadingCharacterClass: each mark is meant by itself
const OPTIONAL_MARKS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\ufe0e\ufe0f]/g;
const ALIKE: Record<string, string> = {
  ß: "ss",
  ς: "σ",
  ı: "i",
  ø: "o",
  ł: "l",
  đ: "d",
  "‘": "'",
  "’": "'",
  "“": '"',
  "”": '"',
};
const HAS_ALIKE = new RegExp(`[${Object.keys(ALIKE).join("")}]`, "g");
const HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u;
const SENTENCE_PUNCTUATION = /^["'`«»„“”‘’([{¿¡「『（]+|["'`«»“”‘’)\]}.,:;!?。、，！？」』）]+$/g;

/** Nearly every message has a word that begins with any one or two letters. */
const SHORTEST_PREFIX = 3;
const SNIPPET_BEFORE = 40;
const SNIPPET_LENGTH = 160;

type Span = [start: number, end: number];

interface Token {
  key: string;
  start: number;
  end: number;
}

/** One word of a query. Its tokens must be adjacent in a message. */
export interface Term {
  keys: string[];
  /** The last may be only the start of a word. */
  prefix: boolean;
}

/** Normalizes a token, so that its spellings match, to characters that SQLite's `ascii` tokenizer does not split. */
function keyOf(written: string): string {
  const lower = written.toLowerCase();
  if (ASCII_WORD.test(lower)) return lower;
  return written
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL_MARKS, "")
    .replace(HAS_ALIKE, (letter) => ALIKE[letter] ?? letter)
    .replace(/[^a-z0-9\P{ASCII}]/gu, (symbol) => `§${symbol.charCodeAt(0)}`);
}

/** The parts of a name such as `readConfigFile` are appended at the end, so that they separate no adjacent tokens. */
function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  const humps: Token[] = [];
  const tokenAt = (start: number, written: string): Token => ({
    key: keyOf(written),
    start,
    end: start + written.length,
  });
  for (const { 0: written, index } of text.matchAll(TOKEN)) {
    tokens.push(tokenAt(index, written));
    if (!HUMP.test(written)) continue;
    let start = index;
    for (const part of written.split(HUMP)) {
      if (start > index) humps.push(tokenAt(start, written.slice(start - index, start - index + 64)));
      start += part.length;
    }
  }
  return tokens.concat(humps);
}

export function indexedForm(text: string): string {
  return tokensOf(text.normalize())
    .map(({ key }) => key)
    .join(" ");
}

export function withoutCutStart(text: string): string {
  return text.replace(CUT_START, "");
}

/** A long word is kept, as the next part may begin inside it, and its start is still a true one. */
export function withoutCutEnd(text: string): string {
  const whole = text.replace(/\uFFFD$/, "");
  const end = endOf(whole, LONGEST_CUT_END);
  const last = [...end.matchAll(TOKEN)].at(-1)?.index;
  return last ? whole.slice(0, last - end.length) : whole;
}

export function termsOf(query: string): Term[] {
  const typed = new Set(query.normalize().split(/\s+/));
  return [...typed].flatMap((term) => {
    const matches = [...(term.replace(SENTENCE_PUNCTUATION, "") || term).matchAll(TOKEN)];
    const keys = matches.map(([written]) => keyOf(written)).filter((key) => key !== "");
    const lastWord = matches.at(-1)?.[1] ?? "";
    return keys.length > 0 ? { keys, prefix: lastWord.length >= SHORTEST_PREFIX } : [];
  });
}

function spansOf({ keys, prefix }: Term, tokens: Token[]): Span[] {
  const spans: Span[] = [];
  for (const [index, first] of tokens.entries()) {
    const fits = keys.every((key, offset) => {
      const found = tokens[index + offset]?.key;
      return prefix && offset === keys.length - 1 ? found?.startsWith(key) : found === key;
    });
    if (fits) spans.push([first.start, tokens[index + keys.length - 1]?.end ?? first.end]);
  }
  return spans;
}

/** One line from around the place where the rarest term first comes, and where the terms are in it. */
export function snippetOf(
  message: string,
  terms: Term[],
  cut: { atStart: boolean; atEnd: boolean },
): { snippet: string; marks: Span[] } {
  const text = message.normalize().replace(/\s+/g, " ").trim();
  const tokens = tokensOf(text);
  const found = terms.map((term) => spansOf(term, tokens)).filter((spans) => spans.length > 0);
  const [at = 0] = found.toSorted((a, b) => a.length - b.length)[0]?.[0] ?? [];

  const start = at <= SNIPPET_BEFORE ? 0 : tokens.find((token) => token.start >= at - SNIPPET_BEFORE)?.start;
  const from = Math.min(start ?? at, at);
  const shown = startOf(text.slice(from), SNIPPET_LENGTH);
  const to = from + shown.length;
  const lead = from > 0 || cut.atStart ? "…" : "";

  const marks: Span[] = [];
  let reached = from;
  for (const [spanStart, spanEnd] of found.flat().sort((a, b) => a[0] - b[0])) {
    if (spanStart < reached || spanStart >= to) continue;
    reached = Math.min(spanEnd, to);
    marks.push([spanStart - from + lead.length, reached - from + lead.length]);
  }
  return { snippet: `${lead}${shown}${to < text.length || cut.atEnd ? "…" : ""}`, marks };
}
