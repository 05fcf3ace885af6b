// Splits a shell command into the parts that rules must cover, and finds what no rule can. Only the syntax that is
// named here is understood. All other syntax is an obstacle, so it is asked about.
import { resolve } from "node:path";
import { type AndOr, type Command, parse, type Redirection, type SyntaxNode } from "unbash";
import type { Subject, Word } from "../../../shared/approvals/subject.ts";
import { isPlainFilter } from "./filters.ts";
import { reachOf, UNKNOWN_COMMAND } from "./reach.ts";
import { hasActingArguments, type Place, readsOutside } from "./read-only-commands.ts";
import { suggestPattern } from "./suggestions.ts";
import { wordOf } from "./words.ts";

/** A longer command is not read, so that judging one costs little. */
const LONGEST_CHARACTERS = 100_000;
/** Each `cd` that may fail doubles the folders that the shell may be in. */
const MOST_FOLDERS = 32;
/** Parsers and shells disagree on control characters, and on a line that is continued in the middle of a token. */
const DISPUTED = /(?![\n\t])\p{Cc}|\S\\\n\S/u;

export function readCommand(source: string, place: Place): Subject {
  const script = source.length > LONGEST_CHARACTERS ? undefined : parse(source);
  if (!script?.commands.length || script.errors?.length || DISPUTED.test(source)) {
    const reach = [...(script ? reachOf(script, source) : []), UNKNOWN_COMMAND];
    return { parts: [], obstacles: [{ what: "a command that cannot be read" }], reach };
  }
  const subject: Subject = { parts: [], obstacles: [], reach: reachOf(script, source) };
  /** Every folder that the shell may have been in so far. */
  const visited = new Set([place.cwd]);

  function object(what: string, { pos, end }: SyntaxNode): void {
    subject.obstacles.push({ what, span: [pos, end] });
  }

  /** `from` are the folders that the shell may be in. Returns those that it may be in once `node` has succeeded. */
  function visit(node: SyntaxNode, from: string[], isPiped = false): string[] {
    switch (node.type) {
      case "Command":
        return visitCommand(node, from, isPiped);
      case "AndOr":
        return visitChain(node, from);
      case "Statement":
        if (node.background) object("a background job", node);
        return visit(node.command, from);
      case "Script":
      case "CompoundList":
        for (const [index, each] of node.commands.entries()) visit(each, index === 0 ? from : [...visited]);
        break;
      case "Pipeline":
        for (const [index, each] of node.commands.entries()) visit(each, from, index > 0);
        break;
      case "Subshell":
      case "BraceGroup":
        visit(node.body, from);
        break;
      case "Redirected":
        node.redirects.forEach(checkRedirection);
        visit(node.command, from);
        break;
      default:
        object("a loop, a condition or a function", node);
    }
    return [...visited];
  }

  function visitChain({ commands, operators }: AndOr, from: string[]): string[] {
    const hasAlternative = operators.includes("||");
    return commands.reduce((folders, command) => {
      const after = visit(command, folders);
      return hasAlternative ? [...visited] : after;
    }, from);
  }

  function visitCommand(command: Command, from: string[], isPiped: boolean): string[] {
    command.redirects.forEach(checkRedirection);
    const words: Word[] = [];
    let isWhole = true;
    for (const node of [...command.prefix, ...(command.name ? [command.name] : []), ...command.suffix]) {
      if (node.type === "Assignment") object("a variable assignment", node);
      if (node.type !== "Word") continue;
      const word = wordOf(node);
      if (word === null) object("a substitution or a variable", node);
      else words.push(word);
      isWhole &&= word !== null;
    }
    if (words.length === 0) object("a command with no program", command);
    if (!isWhole || words.length === 0 || (isPiped && isPlainFilter(words))) return from;
    if (words[0] === "cd") return changeFolder(command, words.slice(1), from);
    const span: [number, number] = [command.pos, command.end];
    const isUnusual = hasActingArguments(words) || readsOutside(words, from, place);
    const suggestion = suggestPattern(words, isUnusual);
    subject.parts.push({ target: { words }, span, suggestion, needsExactRule: isUnusual || undefined });
    return from;
  }

  function changeFolder(command: Command, [path, ...more]: Word[], from: string[]): string[] {
    const isPath = typeof path === "string" && /^[^+-]/.test(path) && more.length === 0;
    const folders = isPath && visited.size < MOST_FOLDERS ? from.map((each) => resolve(each, path)) : [];
    if (folders.length === 0 || !folders.every(place.isInProject)) {
      object("a cd that may leave the project", command);
      return from;
    }
    for (const folder of folders) visited.add(folder);
    return folders;
  }

  function checkRedirection(redirection: Redirection): void {
    if (redirection.type !== "Redirect") object("input that is written into the command", redirection);
    else if (!namesNoFile(redirection)) object("a redirection to or from a file", redirection);
  }

  visit(script, [place.cwd]);
  return subject;
}

/** `2>&1` joins two streams, and `/dev/null` keeps nothing. */
function namesNoFile({ operator, descriptor, target }: Redirection & { type: "Redirect" }): boolean {
  if (descriptor?.type === "FileDescriptorVariable") return false;
  return target?.text === "/dev/null" || (operator === ">&" && /^[12]$/.test(target?.text ?? ""));
}
