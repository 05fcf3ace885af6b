// Fills a tool's argument template. A value is only ever one argument, or a part of one.

import { Refusal } from "../../../../shared/http/errors.ts";
import { shellQuote } from "../../../../shared/text/shell-quote.ts";
import type { Value } from "../definitions/parameters.ts";
import { PLACEHOLDER } from "../definitions/tool-file.ts";
import type { Argument } from "../definitions/tool-schema.ts";

export interface TemplateValue {
  value: Value | undefined;
  /** The value may begin with `-`, `+` or `@`. */
  mayBeOption: boolean;
}

export function fillArguments(template: Argument[], templateValues: Record<string, TemplateValue>): string[] {
  return template.flatMap((argument) => {
    if (typeof argument === "string") return fill(argument, templateValues);
    const condition = templateValues[argument.if]?.value;
    const holds = condition !== false && wordsOf(condition).length > 0;
    return holds ? fillArguments(argument.args, templateValues) : [];
  });
}

function wordsOf(value: Value | undefined): string[] {
  return value === undefined || value === "" ? [] : [value].flat().map(String);
}

/** An argument is dropped if a value in it is missing, and repeated for each item of a list. */
function fill(argument: string, templateValues: Record<string, TemplateValue>): string[] {
  const [head = "", ...rest] = argument.split(PLACEHOLDER);
  let filled = [head];
  for (let index = 0; index < rest.length; index += 2) {
    const [name = "", after = ""] = rest.slice(index);
    const { value, mayBeOption } = templateValues[name] ?? {};
    const words = wordsOf(value);
    const leads = index === 0 && head === "";
    if (leads && !mayBeOption && words.some((word) => /^[-@+]/.test(word))) {
      throw new Refusal("invalid_input", `${name}: it may not begin with -, + or @, as an option does.`);
    }
    filled = filled.flatMap((start) => words.map((word) => start + word + after));
  }
  return filled;
}

/** Quotes a command for display on cards and in the log. No shell ever runs the result. */
export function commandLine(argv: string[]): string {
  return argv.map(shellQuote).join(" ");
}
