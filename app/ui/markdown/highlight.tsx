import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { SugarHigh, tokenize } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";

/** Longer code is shown plain, because highlighting it would block the page. */
const LONGEST_HIGHLIGHTED = 50_000;
const COLOURED = ["keyword", "string", "class", "property", "entity", "comment"];

export function Highlighted({ text, language }: { text: string; language: string }): VNode {
  return useMemo(() => <span class="code-part">{highlight(text, language)}</span>, [text, language]);
}

function highlight(text: string, name: string): ComponentChild {
  const id = lang(name);
  const language = languages.find((each) => each.id === id);
  if (!language || text.length > LONGEST_HIGHLIGHTED) return text;
  return tokenize(text, language.config).map(([code, value]) => {
    const type = SugarHigh.TokenTypes[code] ?? "";
    return COLOURED.includes(type) ? <span class={`token-${type}`}>{value}</span> : value;
  });
}
