// Whether a rule's pattern applies to a request. An allow rule is read strictly, and a deny rule generously.
import { type CommandPattern, type Pattern, readPattern } from "./patterns.ts";
import type { Subject, Target, Word } from "./subject.ts";

export function covers(pattern: Pattern, target: Target): boolean {
  if ("host" in pattern) return "host" in target && coversHost(pattern.host, target.host);
  if ("tool" in pattern) return "tool" in target && coversTool(pattern.tool, target.tool);
  if (!("words" in target) || target.words.includes(null)) return false;
  const { words, isOpen } = pattern;
  if (!isOpen && target.words.length !== words.length) return false;
  return words.every((word, index) => coversWord(word, target.words[index]));
}

/** A pattern with no port covers every port. */
function coversHost(pattern: string, host: string): boolean {
  return [host, host.replace(/:\d+$/, "")].some((name) =>
    pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern,
  );
}

function coversTool(pattern: string, tool: string): boolean {
  return pattern.endsWith("/*") ? tool.startsWith(pattern.slice(0, -1)) : tool === pattern;
}

/** A `*` inside a word stands for no more than it would in a shell, so `rm dist/*` does not cover `rm dist/../src`. */
function coversWord(pattern: Word, word: Word | null | undefined): boolean {
  if (typeof pattern === "string" || !word) return pattern === word;
  if (typeof word !== "string") return pattern.glob === word.glob;
  const middle = starredPart(pattern.glob, word);
  return middle !== undefined && !/\/|^[.-]/.test(middle) && !pattern.glob.startsWith("~");
}

/** What the one `*` of a glob would stand for in this text, if the rest fits. */
function starredPart(glob: string, text: string): string | undefined {
  const [start = "", end, ...more] = glob.split("*");
  if (end === undefined || more.length > 0 || /['"\\?[]/.test(glob)) return undefined;
  const fits = text.length >= start.length + end.length && text.startsWith(start) && text.endsWith(end);
  return fits ? text.slice(start.length, text.length - end.length) : undefined;
}

/** The first deny rule that applies. Failing that, one that may apply, depending on what a variable holds. */
export function findDenial<Rule extends { pattern: string }>(
  rules: Rule[],
  { reach }: Pick<Subject, "reach">,
): { rule: Rule; isCertain: boolean } | undefined {
  const found = rules.flatMap((rule) => {
    const pattern = readPattern(rule.pattern);
    const answers = reach.map((target) => denies(pattern, target));
    const isCertain = answers.includes("yes");
    return isCertain || answers.includes("maybe") ? { rule, isCertain } : [];
  });
  return found.find(({ isCertain }) => isCertain) ?? found[0];
}

type Applies = "yes" | "maybe" | "no";

function denies(pattern: Pattern, target: Target): Applies {
  if ("words" in pattern) return "words" in target ? deniesCommand(pattern, target.words.map(textOf)) : "no";
  return covers(pattern, target) ? "yes" : "no";
}

/**
 * The program may have any path, the pattern's options may stand anywhere, other options may come between its words,
 * and anything may follow. So `git push -f` also refuses `/usr/bin/git -C app push origin -fu`.
 */
function deniesCommand(pattern: CommandPattern, [program, ...args]: (string | null)[]): Applies {
  const [wantedProgram, ...wanted] = pattern.words.flatMap((word) => textOf(word) ?? []);
  if (typeof program !== "string") return "maybe";
  if (programName(program) !== programName(wantedProgram ?? "")) return "no";
  const hasOptions = wanted
    .filter(isOption)
    .flatMap(eachOption)
    .every((option) => args.some((arg) => isGiven(option, arg)));
  const operands = wanted.filter((word) => !isOption(word));
  const hasOperands = beginsWith(operands, args);
  if (hasOptions || hasOperands === "no") return hasOperands;
  return args.includes(null) ? "maybe" : "no";
}

function beginsWith(operands: string[], args: (string | null)[]): Applies {
  let found = 0;
  let mayBeValue = false;
  for (const arg of args) {
    const next = operands[found];
    if (next === undefined) break;
    if (arg === null && !mayBeValue) return "maybe";
    if (arg !== null && (arg === next || starredPart(next, arg) !== undefined)) found++;
    else if (arg !== null && !isOption(arg) && !mayBeValue) return "no";
    mayBeValue = arg !== null && isOption(arg);
  }
  if (found === operands.length) return "yes";
  return args.includes(null) ? "maybe" : "no";
}

/** `-rf` is `-r` and `-f`. */
function eachOption(word: string): string[] {
  return word.startsWith("--") ? [word] : [...word.slice(1)].map((letter) => `-${letter}`);
}

/** `-f` is also given by `-vf`, and `--force` by `--force=yes`. */
function isGiven(option: string, arg: string | null): boolean {
  if (arg === null) return false;
  if (option.startsWith("--"))
    return arg === option || arg.startsWith(`${option}=`) || starredPart(option, arg) !== undefined;
  return /^-[^-]/.test(arg) && arg.includes(option.slice(1));
}

function isOption(word: string): boolean {
  return /^-./.test(word);
}

export function programName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function textOf(word: Word | null): string | null {
  return word === null || typeof word === "string" ? word : word.glob;
}
