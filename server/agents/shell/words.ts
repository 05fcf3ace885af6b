import type { Word as ParsedWord, WordPart } from "unbash";
import type { Word } from "../../../shared/approvals/subject.ts";

/** zsh, the usual shell on a Mac, expands forms such as `$=name` and `$~name`. To bash they are plain text. */
const ZSH_EXPANSION = /(?<!\\)\$[=~^+]/;

/** Null if only the running shell knows its value. */
export function wordOf({ text, value, parts }: ParsedWord): Word | null {
  if (parts ? !parts.every(isFixed) : ZSH_EXPANSION.test(text)) return null;
  return text.startsWith("~") || parts?.some(({ type }) => type === "Glob") ? { glob: text } : value;
}

function isFixed(part: WordPart): boolean {
  if (part.type === "DoubleQuoted" || part.type === "Glob") return (part.parts ?? []).every(isFixed);
  if (part.type === "Literal") return !ZSH_EXPANSION.test(part.text);
  return part.type === "SingleQuoted";
}

/** Splits a table of names that is written as text. */
export function list(names: string): string[] {
  return names.trim().split(/\s+/);
}
