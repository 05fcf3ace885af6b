// The programs that need no rule on a pipe, as long as they only read what is piped to them.
import type { Word } from "../../../shared/approvals/subject.ts";

interface Filter {
  /** The letters of its harmless options, and of those that take a value. */
  flags: string;
  valued?: string;
  /** How many arguments it takes before one would be a file. */
  operands?: number;
}

const FILTERS = new Map<string, Filter>([
  ["cat", { flags: "AbenstTv" }],
  ["cut", { flags: "s", valued: "bcdf" }],
  ["grep", { flags: "acEFGhHiInoPqsvwx", valued: "ABCem", operands: 1 }],
  ["head", { flags: "qv", valued: "cn" }],
  ["sort", { flags: "bfghnruV", valued: "kt" }],
  ["tail", { flags: "qv", valued: "cn" }],
  ["tr", { flags: "cds", operands: 2 }],
  ["uniq", { flags: "cdiu" }],
  ["wc", { flags: "clLmw" }],
]);

const HARMLESS_OPTION =
  /^(-\d+|--(colou?r(=\w+)?|line-buffered|ignore-case|invert-match|count|(lines|bytes|max-count)=\+?\d+))$/;

export function isPlainFilter([program, ...words]: Word[]): boolean {
  const filter = typeof program === "string" && FILTERS.get(program);
  if (!filter || !words.every((word) => typeof word === "string")) return false;
  const option = new RegExp(`^-(?=.)[${filter.flags}]*(?:([${filter.valued ?? ""}])(.*))?$`, "s");
  let operandsLeft = filter.operands ?? 0;
  let hasOperand = false;
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    if (!word.startsWith("-")) {
      operandsLeft--;
      hasOperand = true;
    } else if (!HARMLESS_OPTION.test(word)) {
      const [isKnown, letter, value] = option.exec(word) ?? [];
      if (!isKnown) return false;
      if (letter && !value) index++;
      // With `-e`, grep has its pattern, and any operand is a file.
      if (letter === "e") operandsLeft = Math.min(operandsLeft, hasOperand ? -1 : 0);
    }
  }
  return operandsLeft >= 0;
}
