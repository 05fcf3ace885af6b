// The word under the caret, if it is one that can be completed.
export interface Word {
  /** `/` begins a command, and `@` a file or a relay. */
  sigil: "/" | "@";
  /** What follows the sigil, up to the caret. */
  typed: string;
  start: number;
  end: number;
}

const LONGEST_WORD = 200;

export function wordAt(text: string, caret: number): Word | undefined {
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
  const head = `${text.slice(0, word.start)}${word.sigil}${/\s/.test(name) ? `"${name}"` : name} `;
  return { text: head + text.slice(word.end).replace(/^ /, ""), caret: head.length };
}
