// The commands that only look, and the arguments with which they do more. Plan mode refuses all others, and a
// wildcard in a rule does not stand for such an argument.
import { dirname, resolve } from "node:path";
import type { Subject, Word } from "../../../shared/approvals/subject.ts";

export interface Place {
  /** Where the command starts. */
  cwd: string;
  isInProject(path: string): boolean;
  exists(path: string): boolean;
}

/** For each program, the arguments with which it would write or start another. Long options may be cut short. */
const ACTING_ARGUMENTS: Record<string, RegExp | undefined> = {
  ls: undefined,
  cat: undefined,
  head: undefined,
  tail: undefined,
  wc: undefined,
  pwd: undefined,
  grep: undefined,
  diff: undefined,
  stat: undefined,
  du: undefined,
  find: /^-(delete|exec|ok|fprint|fls)/,
  rg: /^--(pre(=|$)|hostname-bin|search-zip)|^-[^-]*z/,
  tree: /^-[^-]*[oR]|^--o/,
  git: /^--(ou|ext|textc|show-sig|upl)/,
};
const READ_ONLY_GIT = ["status", "log", "diff", "show"];

export function isReadOnly({ parts, obstacles }: Subject): boolean {
  // An obstacle with no span is not in the command's text. It only says where or how that is run.
  const isPlain = parts.length > 0 && !obstacles.some(({ span }) => span);
  return isPlain && parts.every(({ target }) => "words" in target && onlyLooks(target.words));
}

function onlyLooks(words: (Word | null)[]): boolean {
  const [program, subcommand] = words;
  if (typeof program !== "string" || !Object.hasOwn(ACTING_ARGUMENTS, program)) return false;
  return (
    (program !== "git" || READ_ONLY_GIT.some((name) => name === subcommand)) && !hasActingArguments(words)
  );
}

export function hasActingArguments([program, ...args]: (Word | null)[]): boolean {
  const acting =
    typeof program === "string" && Object.hasOwn(ACTING_ARGUMENTS, program) && ACTING_ARGUMENTS[program];
  return (
    !!acting && args.some((arg) => (typeof arg === "string" ? acting.test(arg) : mayExpandToOption(arg)))
  );
}

/** A file may be named `-delete`, and `*` or `-del*` would then pass it as an option. */
function mayExpandToOption(word: Exclude<Word, string> | null): boolean {
  return !word || /^['"\\]*[-*?[]/.test(word.glob);
}

/** Whether a program such as `cat` is given something outside the project. `from` are the folders that it may run in. */
export function readsOutside([program, ...args]: Word[], from: string[], place: Place): boolean {
  if (typeof program !== "string" || program === "git" || !Object.hasOwn(ACTING_ARGUMENTS, program))
    return false;
  return args.some((arg) => {
    const text = typeof arg === "string" ? arg : arg.glob.replace(/['"\\]/g, "");
    if (typeof arg !== "string" && /^~|\.\.|(^|\/)\.[*?[]/.test(text)) return true;
    // A glob reads the folder before its first wildcard, and an option's value may be a path too.
    const path =
      typeof arg === "string"
        ? arg.replace(/^--[^=]*=|^-[^-]\w*(?=[./])/, "")
        : dirname(text.replace(/[*?[].*/s, "_"));
    return from.some(
      (folder) => place.exists(resolve(folder, path)) && !place.isInProject(resolve(folder, path)),
    );
  });
}
