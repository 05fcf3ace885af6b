// The word under the caret, if it is one that can be completed.
export interface Word {
  /** `/` begins a command, and `@` a file or a relay. `!` begins a shell command, which is completed as a whole. */
  sigil: "/" | "@" | "!";
  /** What follows the sigil, up to the caret. */
  typed: string;
  start: number;
  end: number;
}

const LONGEST_WORD = 200;

/** The shell command that the text is, if it is one. "![" begins a picture in Markdown. */
export function shellCommandOf(text: string): string | undefined {
  return /^!(?!\[\S)/.test(text) ? text.slice(1).trim() : undefined;
}

export function wordAt(text: string, caret: number): Word | undefined {
  if (shellCommandOf(text) !== undefined)
    return { sigil: "!", typed: text.slice(1), start: 0, end: text.length };
  const before =
    text
      .slice(Math.max(0, caret - LONGEST_WORD), caret)
      .split(/\s/)
      .at(-1) ?? "";
  const start = caret - before.length;
  if (/\S/.test(text.charAt(start - 1))) return undefined;
  const end = caret + text.slice(caret).search(/\s|$/);
  const typed = before.slice(1);
  if (before.startsWith("@")) return { sigil: "@", typed, start, end };
  const isCommand = start === 0 && before.startsWith("/") && !typed.includes("/");
  return isCommand ? { sigil: "/", typed, start, end } : undefined;
}

/** The text with `name` in place of the word, and where the caret then goes. */
export function complete(text: string, word: Word, name: string): { text: string; caret: number } {
  const isQuoted = word.sigil !== "!" && /\s/.test(name);
  const head = `${text.slice(0, word.start)}${word.sigil}${isQuoted ? `"${name}"` : name} `;
  return { text: head + text.slice(word.end).replace(/^ /, ""), caret: head.length };
}
