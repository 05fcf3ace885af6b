// The commands that plan mode puts on a card, where it refuses all others: those that can only look.
import type { Subject, Word } from "../../../shared/approvals/subject.ts";

/** For each program, the arguments with which it would write or start another. Long options may be cut short. */
const ACTING_ARGUMENTS: Record<string, RegExp | undefined> = {
  ls: undefined,
  cat: undefined,
  head: undefined,
  tail: undefined,
  wc: undefined,
  pwd: undefined,
  grep: undefined,
  find: /^-(delete|exec|ok|fprint|fls)/,
  rg: /^--(pre(=|$)|hostname-bin|search-zip)|^-[^-]*z/,
  tree: /^-[^-]*[oR]|^--o/,
  git: /^--(ou|ext|textc|show-sig)/,
};
const READ_ONLY_GIT = ["status", "log", "diff", "show"];

export function isReadOnly({ parts, obstacles }: Subject): boolean {
  // An obstacle with no span is not in the command's text. It only says where or how that is run.
  const isPlain = parts.length > 0 && !obstacles.some(({ span }) => span);
  return isPlain && parts.every(({ target }) => "words" in target && onlyLooks(target.words));
}

function onlyLooks([program, ...args]: (Word | null)[]): boolean {
  if (typeof program !== "string" || !Object.hasOwn(ACTING_ARGUMENTS, program)) return false;
  if (program === "git" && !READ_ONLY_GIT.some((name) => name === args[0])) return false;
  const acting = ACTING_ARGUMENTS[program];
  return (
    !acting || !args.some((arg) => (typeof arg === "string" ? acting.test(arg) : mayExpandToOption(arg)))
  );
}

/** A file may be named `-delete`, and `*` or `-del*` would then pass it as an option. */
function mayExpandToOption(word: Exclude<Word, string> | null): boolean {
  return !word || /^['"\\]*[-*?[]/.test(word.glob);
}
