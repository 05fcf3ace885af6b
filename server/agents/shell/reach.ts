// Everything that a command may run or fetch, for deny rules. It looks into substitutions, loops, `sudo` and `sh -c`.
// It cannot look into a script's file, so a deny rule checks a well-meaning agent, and is no sandbox.
import { type Command, forEachChild, type ParsedScript, parse, type SyntaxNode } from "unbash";
import { programName } from "../../../shared/approvals/matching.ts";
import { hostOf } from "../../../shared/approvals/patterns.ts";
import type { Target, Word } from "../../../shared/approvals/subject.ts";
import { wordOf } from "./words.ts";

export const UNKNOWN_COMMAND: Target = { words: [null] };

export const SHELLS = "sh bash zsh dash ksh fish".split(" ");

/** These run a command that is among their arguments. */
export const WRAPPERS = `
  sudo doas env time nice nohup timeout setsid stdbuf xargs watch parallel find command builtin exec caffeinate
  npx bunx pnpx uvx uv poetry pipenv bundle mise`
  .trim()
  .split(/\s+/);

/** How far into a wrapper's arguments its command is looked for. */
const WRAPPER_ARGUMENTS = 12;
const WRAPPED_WORDS = 50;
const NESTED_SCRIPTS = 3;

type Words = (Word | null)[];

export function reachOf(script: ParsedScript, depth = 0): Target[] {
  const targets: Target[] = [];

  function visit(node: SyntaxNode): void {
    if (node.type === "Script" && node.errors?.length) targets.push(UNKNOWN_COMMAND);
    if (node.type === "Command" && node.name) {
      const words = wordsOf(node);
      const commands = [words, ...wrappedIn(words)];
      for (const each of commands) targets.push({ words: each }, ...reachOfNested(each, depth));
      targets.push(...hostsIn(node.args.map(({ text }) => text).join(" ")));
    }
    forEachChild(node, visit);
  }

  visit(script);
  return targets;
}

/** The host of each address in a text. */
export function hostsIn(text: string): Target[] {
  const addresses = text.match(/\bhttps?:\/\/[^\s"'`/?#\\]+/gi) ?? [];
  return [...new Set(addresses.flatMap((address) => hostOf(address) ?? []))].map((host) => ({ host }));
}

function wordsOf({ name, args }: Command): Words {
  return [name, ...args].map((word) => (word?.type === "Word" ? wordOf(word) : (word?.text ?? null)));
}

function nameOf([program]: Words): string {
  return typeof program === "string" ? programName(program) : "";
}

/** Each wrapper has options of its own, so any of its arguments may be the program. */
function wrappedIn(words: Words): Words[] {
  if (!WRAPPERS.includes(nameOf(words))) return [];
  return words.slice(1, WRAPPER_ARGUMENTS + 1).flatMap((word, index) => {
    const mayBeProgram = typeof word === "string" ? !word.startsWith("-") : word === null && index === 0;
    return mayBeProgram ? [words.slice(index + 1, index + 1 + WRAPPED_WORDS)] : [];
  });
}

function reachOfNested(words: Words, depth: number): Target[] {
  const text = scriptIn(words);
  if (text === undefined) return [];
  return text === null || depth >= NESTED_SCRIPTS ? [UNKNOWN_COMMAND] : reachOf(parse(text), depth + 1);
}

/** The text that `eval` or a shell is given to run. Null if it is given some that cannot be seen here. */
function scriptIn(words: Words): string | null | undefined {
  const args = words.slice(1);
  if (nameOf(words) === "eval") return args.every((arg) => typeof arg === "string") ? args.join(" ") : null;
  if (!SHELLS.includes(nameOf(words))) return undefined;
  const isOption = (arg: Word | null): boolean => typeof arg === "string" && arg.startsWith("-");
  const flag = args.findIndex((arg) => typeof arg === "string" && /^-[a-z]*c[a-z]*$/.test(arg));
  if (flag < 0) return args.every(isOption) && !args.includes("--version") ? null : undefined;
  const text = args.slice(flag).find((arg) => !isOption(arg));
  return typeof text === "string" ? text : null;
}
