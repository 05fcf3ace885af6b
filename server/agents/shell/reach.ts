// Everything that a command may run or fetch, for deny rules. It looks into substitutions, loops, `sudo` and `sh -c`.
// It cannot look into a script's file, so a deny rule checks a well-meaning agent, and is no sandbox.
import { type Command, forEachChild, type ParsedScript, parse, type SyntaxNode } from "unbash";
import { programName } from "../../../shared/approvals/matching.ts";
import { hostOf } from "../../../shared/approvals/patterns.ts";
import type { Target, Word } from "../../../shared/approvals/subject.ts";
import { list, wordOf } from "./words.ts";

export const UNKNOWN_COMMAND: Target = { words: [null] };

export const SHELLS = list("sh bash zsh dash ksh fish");

/** These run a command that is among their arguments. */
export const WRAPPERS = list(`
  sudo doas env cross-env time nice nohup timeout setsid stdbuf xargs watch parallel command builtin exec caffeinate
  xvfb-run npx bunx pnpx uvx uv poetry pipenv bundle mise`);
/** These can, as in `pnpm exec jest` or `python -m pip`. */
const RUNNERS = list("npm pnpm yarn bun python");
/** What may stand between a wrapper and its command, apart from options. */
const FILLER = /^(run|exec|dlx|x|\w+=.*|[\d.]+[smhd]?)$/s;
/** Options after which a value may come first. */
const TAKES_VALUE = /^-[CFILPgknpsuw]$|^--[^=]+$/;

/** An address among their arguments is one that they reach, with or without its `https://`. */
const FETCHERS = list("curl wget http https nc ssh");

/** Past either limit the rest counts as unknown, so that the cost stays small. */
const MOST_WORDS = 3000;
const DEEPEST = 6;

type Words = (Word | null)[];

export function reachOf(script: ParsedScript, source: string): Target[] {
  // An address may as well be a word in a commit message.
  const targets: Target[] = hostsIn(source).map((target) => ({ ...target, isGuess: true }));

  let room = MOST_WORDS - targets.length;

  function visit(node: SyntaxNode, depth: number): void {
    if (node.type === "Script" && node.errors?.length) targets.push(UNKNOWN_COMMAND);
    if (node.type === "Command" && node.name) add(wordsOf(node), depth);
    forEachChild(node, (child) => visit(child, depth));
  }

  function add(words: Words, depth: number): void {
    room -= words.length;
    if (room < 0) return;
    const text = depth < DEEPEST ? scriptIn(words) : null;
    targets.push({ words }, ...fetchedBy(words));
    if (text === null) targets.push(UNKNOWN_COMMAND);
    else if (text !== undefined) visit(parse(text), depth + 1);
    else for (const start of wrappedAt(words).slice(0, DEEPEST)) add(words.slice(start), depth + 1);
  }

  visit(script, 0);
  return room < 0 ? [...targets, UNKNOWN_COMMAND] : targets;
}

/** The host of each address in a text. */
export function hostsIn(text: string): { host: string }[] {
  const addresses = text.match(/\bhttps?:\/\/[^\s"'`/?#\\;&|)]+/gi) ?? [];
  return [...new Set(addresses.flatMap((address) => hostOf(address) ?? []))].map((host) => ({ host }));
}

function fetchedBy(words: Words): Target[] {
  if (!FETCHERS.includes(nameOf(words))) return [];
  const operands = words.slice(1).flatMap((word) => (typeof word === "string" ? word : (word?.glob ?? [])));
  return operands
    .flatMap((word) => (word.startsWith("-") ? [] : (hostOf(word) ?? [])))
    .map((host) => ({ host }));
}

function wordsOf({ name, args }: Command): Words {
  return [name, ...args].map((word) => (word?.type === "Word" ? wordOf(word) : (word?.text ?? null)));
}

function nameOf([program]: Words): string {
  return typeof program === "string" ? programName(program) : "";
}

/** Where the commands that this one runs may begin. */
function wrappedAt(words: Words): number[] {
  const name = nameOf(words);
  const follows = (index: number, option: RegExp): boolean => option.test(`${words[index - 1]}`);
  if (name === "find") return [...words.keys()].filter((index) => follows(index, /^-(exec|ok)(dir)?$/));
  if (![...WRAPPERS, ...RUNNERS].includes(name) || (name === "command" && /^-[vV]/.test(`${words[1]}`)))
    return [];
  if (name === "python") return words[1] === "-m" ? [2] : [];
  const starts: number[] = [];
  for (const [index, word] of words.entries()) {
    if (index === 0 || (typeof word === "string" && (word.startsWith("-") || FILLER.test(word)))) continue;
    // Only an assignment's value is unknown in `env A=$b make`, and a runner's unknown word is its script's name.
    if (word !== null || !["env", ...RUNNERS].includes(name)) starts.push(index);
    if (word !== null && !follows(index, TAKES_VALUE)) break;
  }
  return starts;
}

/** The text that `eval` or a shell is given to run. Null if it is given some that cannot be seen here. */
function scriptIn(words: Words): string | null | undefined {
  if (nameOf(words) === "eval")
    return words.every((word) => typeof word === "string") ? words.slice(1).join(" ") : null;
  if (!SHELLS.includes(nameOf(words)) || words.includes("--version")) return undefined;
  // The word after `-o` names a setting, as in `bash -euo pipefail`.
  const isOption = (word: Word | null, index: number): boolean =>
    typeof word === "string" && (word.startsWith("-") || /^-[a-z]*o$/.test(`${words[index - 1]}`));
  const operand = words.find((word, index) => index > 0 && !isOption(word, index));
  const hasText = words.some((word) => typeof word === "string" && /^-[a-z]*c[a-z]*$/.test(word));
  if (hasText) return typeof operand === "string" ? operand : null;
  // With no file to run, it reads its input.
  return operand === undefined ? null : undefined;
}
