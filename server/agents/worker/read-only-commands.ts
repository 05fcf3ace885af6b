// The commands that plan mode puts on a card, where it refuses all others: those that can only look.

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

/** Quoted text in which nothing expands, or characters that mean nothing to a shell, globs aside. */
const PIECE = /'[^'\n]*'|"(?:[^"$`\\!\n]|\\[^"$`\\!\n])*"|[\p{L}\p{N}_@%+=:,./~^*?-]/u.source;
const WORD = new RegExp(`(?:${PIECE})+`, "gu");

export function isReadOnlyCommand(command: string): boolean {
  if (!/^ *$/.test(command.replace(WORD, ""))) return false;
  const written = command.match(WORD) ?? [];
  const [program = "", ...args] = written.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
  if (!Object.hasOwn(ACTING_ARGUMENTS, program)) return false;
  if (program === "git" && !READ_ONLY_GIT.includes(args[0] ?? "")) return false;
  const acting = ACTING_ARGUMENTS[program];
  return !acting || !(args.some((arg) => acting.test(arg)) || written.some(mayExpandToOption));
}

/** A file may be named `-delete`, and `*` or `-del*` would then pass it as an option. */
function mayExpandToOption(word: string): boolean {
  const hasGlob = /[*?]/.test(word.replace(/'[^']*'|"[^"]*"/g, ""));
  return hasGlob && /^['"]*[-*?]/.test(word);
}
