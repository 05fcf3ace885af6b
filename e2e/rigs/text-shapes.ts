// Texts that are hard to draw, each for another reason.
import type { Locator } from "@playwright/test";

const LAST_WORD = "Finis";

/** What comes first, and what is then repeated. */
export const SHAPES: Record<string, [start: string, unit: string]> = {
  "one line of JSON": ["", '{"id":7,"path":"src/a.ts","tags":["x_y","*"],"url":"https://a.example/b"},'],
  words: ["", "some words "],
  "one word": ["", "x"],
  brackets: ["", "[![a]("],
  "open brackets": ["", "["],
  emphasis: ["", "*a* **b"],
  backticks: ["", "`a` ``b "],
  dollars: ["", "$a$ $$"],
  backslashes: ["", "\\(\\["],
  links: ["", "[a](http://a.example) http://b.example "],
  "file names": ["", "a.b "],
  "paths in brackets": ["", "![](/(/"],
  "deep quotes": ["", `${"> ".repeat(40)}a\n\n`],
  "deep lists": ["", `${"- ".repeat(20)}a\n`],
  "a long list": ["", "- a\n"],
  "a long table": ["|a|b|\n|-|-|\n", "|1|2|\n"],
  "a wide table": [`${"|a".repeat(400)}|\n${"|-".repeat(400)}|\n`, `${"|1".repeat(400)}|\n`],
  paragraphs: ["", "a\n\n"],
  "blank lines": ["```\n", "\n"],
  entities: ["", "&amp;&#x41;&"],
  "combining marks": ["a", "\u0301"],
  "right to left": ["", "שלום a (ب) "],
  "a huge fence": ["```js\n", 'let a = f(1, "b");\n'],
  "one line of code": ["```json\n", '{"a":[1,"b"]},'],
  "tiny fences": ["", "```\na\n```\n"],
  "a huge formula": ["```math\n", "\\frac{a}{b}+"],
  "a huge diagram": ["```mermaid\ngraph TD\n", "a-->b\n"],
};

/** At most `bytes` long. */
export function textOfShape(name: string, bytes: number): string {
  const [start = "", unit = ""] = SHAPES[name] ?? [];
  const end = `${start.startsWith("```") ? "\n```" : ""}\n\n${LAST_WORD}`;
  const room = bytes - Buffer.byteLength(start + end);
  return start + unit.repeat(Math.floor(room / Buffer.byteLength(unit))) + end;
}

/** Waits for the last word of such a text. It reads only the end, since reading all would hold the page up. */
export async function untilDrawn(text: Locator): Promise<void> {
  await text.evaluate(async (element, word) => {
    const lastText = (): Node | null => document.createTreeWalker(element, NodeFilter.SHOW_TEXT).lastChild();
    while (!lastText()?.textContent?.includes(word)) await new Promise((resolve) => setTimeout(resolve, 50));
  }, LAST_WORD);
}
