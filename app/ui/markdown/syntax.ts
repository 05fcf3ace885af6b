import { SugarHigh, tokenize } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";

/** Longer code is shown plain, because highlighting it would block the page. */
const LONGEST_HIGHLIGHTED = 50_000;
const COLOURED = ["keyword", "string", "class", "property", "entity", "comment"];

export interface TextPart {
  text: string;
  class?: string;
}

/** `name` is a language's name or extension. Together the parts are exactly the text. */
export function colouredParts(text: string, name: string): TextPart[] {
  const id = lang(name);
  const language = languages.find((each) => each.id === id);
  if (!language || text.length > LONGEST_HIGHLIGHTED) return [{ text }];
  const parts: TextPart[] = [];
  for (const [code, value] of tokenize(text, language.config)) {
    const type = SugarHigh.TokenTypes[code] ?? "";
    const colour = COLOURED.includes(type) ? `token-${type}` : undefined;
    const last = parts.at(-1);
    if (last && last.class === colour) last.text += value;
    else parts.push({ text: value, class: colour });
  }
  // A diff begins anywhere in a file, and code that is under review must never be shown other than it is.
  return parts.map((part) => part.text).join("") === text ? parts : [{ text }];
}
