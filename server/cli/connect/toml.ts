import { messageOf, Refusal } from "../../../shared/errors.ts";
import type { Setting } from "./clients.ts";

/** Replaces one table of a TOML file, or adds it at the end. The rest stays as written, comments included. */
export function withTable(path: string, text: string, { keys, value }: Setting): string {
  const before = parse(path, text);
  const name = keys.join(".");
  let inside = false;
  const kept = text.split(/(?<=\n)/).filter((line) => {
    const header = /^\s*\[+([^\]]+)\]/.exec(line)?.[1]?.replace(/["'\s]/g, "");
    if (header !== undefined) inside = header === name || header.startsWith(`${name}.`);
    return !inside;
  });
  const pairs = Object.entries(value as object).map(([key, each]) => `${key} = ${inline(each)}`);
  const edited = `${[kept.join("").trimEnd(), [`[${name}]`, ...pairs].join("\n")].filter(Boolean).join("\n\n")}\n`;

  // Lines were matched by their looks, so make sure that nothing but this table has changed.
  if (!Bun.deepEquals(without(parse(path, edited), keys), without(before, keys))) {
    throw new Refusal(
      "conflict",
      `${path} cannot be edited safely. Run this without --write, and add the lines by hand.`,
    );
  }
  return edited;
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, each]) => `${key} = ${inline(each)}`);
  return `{ ${pairs.join(", ")} }`;
}

function parse(path: string, text: string): Record<string, unknown> {
  try {
    return Bun.TOML.parse(text) as Record<string, unknown>;
  } catch (error) {
    throw new Refusal(
      "invalid_input",
      `${path} is not valid TOML (${messageOf(error)}). Mend it, or add the lines by hand.`,
    );
  }
}

function without(document: Record<string, unknown>, [section = "", key = ""]: string[]): object {
  return { ...document, [section]: { ...(document[section] as object), [key]: undefined } };
}
