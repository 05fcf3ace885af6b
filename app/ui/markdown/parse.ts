// Reads Markdown as models write it, into a small tree. HTML is not read, so `Vec<T>` and `<script>` are text.
import MarkdownIt, { type StateBlock, type StateInline, type Token } from "markdown-it";
import { type Direction, directionOfText } from "../../../shared/text/direction.ts";
import { type Fence, fenceAfter, languageOf } from "../../../shared/text/fences.ts";
import { blockFormula, inlineFormula, LONGEST_FORMULA, lineAt } from "./formula-syntax.ts";
import {
  isLiteral,
  literalBackslash,
  literalBracket,
  literalInLabel,
  literalLineStart,
  literalSign,
  loosenedSides,
} from "./literal-marks.ts";
import { table } from "./table-syntax.ts";

export type Node = string | Element;

export interface Element {
  /** An HTML tag's name, `formula` or `task`. */
  tag: string;
  attributes: Record<string, string>;
  children: Node[];
}

const markdown = new MarkdownIt({ linkify: true });
const INTERRUPTS = { alt: ["paragraph", "reference", "blockquote"] };

markdown.block.ruler.at("table", table, INTERRUPTS);
markdown.block.ruler.before("table", "formula", blockFormula, INTERRUPTS);
markdown.block.ruler.before("blockquote", "start", literalLineStart);
markdown.block.ruler.before("fence", "document", fencedDocument);
markdown.block.ruler.before("hr", "underline", underline, INTERRUPTS);
markdown.block.ruler.before("heading", "hash", headingEndingInHash);
markdown.inline.ruler.at("linkify", address);
markdown.inline.ruler.before("newline", "label", literalInLabel);
markdown.inline.ruler.before("escape", "formula", inlineFormula);
markdown.inline.ruler.before("escape", "backslash", literalBackslash);
markdown.inline.ruler.before("escape", "sign", literalSign);
markdown.inline.ruler.before("link", "bracket", literalBracket);
markdown.inline.ruler.before("link", "tag", smallTag);
// A model's `---` under a paragraph is a rule, and does not make all of it a heading. A link's definition may be a
// source that nothing refers to, so it is shown.
markdown.disable(["lheading", "strip_references"]);
// `main.py` and `README.md` are not hosts.
markdown.linkify.set({ fuzzyLink: false });
markdown.normalizeLinkText = (url) => url;
// What may be a link is decided where it is drawn.
markdown.validateLink = () => true;

markdown.inline.State = class extends markdown.inline.State {
  override scanDelims(start: number, canSplitWord: boolean): ReturnType<StateInline["scanDelims"]> {
    const run = super.scanDelims(start, canSplitWord);
    if (!canSplitWord) return run;
    const { opens, closes } = loosenedSides(
      run.length,
      this.src[start - 1] ?? "",
      this.src[start + run.length] ?? "",
    );
    return { ...run, can_open: run.can_open || opens, can_close: run.can_close || closes };
  }
};

/** A row of `=` under a title. */
function underline(state: StateBlock, line: number, _end: number, silent: boolean): boolean {
  if (!/^={3,}$/.test(lineAt(state, line))) return false;
  if (silent) return true;
  state.push("hr", "hr", 0);
  state.line = line + 1;
  return true;
}

/** In `## Issue #` the last sign is a word, and does not close the heading. */
function headingEndingInHash(state: StateBlock, line: number): boolean {
  const [, opening, content] = /^(#{2,6}) (.* #)$/.exec(lineAt(state, line)) ?? [];
  if (!opening) return false;
  state.push("heading_open", `h${opening.length}`, 1);
  Object.assign(state.push("inline", "", 0), { content, children: [] });
  state.push("heading_close", `h${opening.length}`, -1);
  state.line = line + 1;
  return true;
}

/** A fence of Markdown that holds fences of its own. If they do not pair up, it is read as any other. */
function fencedDocument(state: StateBlock, first: number, end: number): boolean {
  const opened = fenceAfter(undefined, lineAt(state, first));
  if (!opened?.isDocument || !lineAt(state, first).startsWith(opened.marker)) return false;
  let fence: Fence | undefined = opened;
  let line = first;
  while (fence && ++line < end) fence = fenceAfter(fence, lineAt(state, line));
  if (fence) return false;
  const content = state.getLines(first + 1, line, state.sCount[first] ?? 0, true);
  Object.assign(state.push("fence", "code", 0), { content, info: opened.title });
  state.line = line + 1;
  return true;
}

/** Chinese, Japanese, Korean and Thai go on right after an address, with no space. After a `/` or `=` they are part of it. */
const AFTER_SCHEME =
  /:\/\/(?:\([^\s()]{0,200}\)|(?!(?<=[a-z\d])[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}])[^\s<>()`"“”«»\u3000-\u303f\uff01-\uff65]){1,2000}(?<![\p{Term}*_~'\]])/uy;

/** Reads a bare address at its colon, which is the first place where the parser stops. */
function address(state: StateInline, silent: boolean): boolean {
  if (silent || state.linkLevel > 0 || state.src[state.pos] !== ":") return false;
  const [scheme] = /https?$/.exec(state.src.slice(Math.max(0, state.pos - 5), state.pos)) ?? [];
  AFTER_SCHEME.lastIndex = state.pos;
  const [rest] = (scheme && state.pending !== "" && AFTER_SCHEME.exec(state.src)) || [];
  if (!scheme || !rest) return false;
  state.pending = state.pending.slice(0, -scheme.length);
  state.push("link_open", "a", 1).attrSet("href", scheme + rest);
  state.push("text", "", 0).content = scheme + rest;
  state.push("link_close", "a", -1);
  state.pos += rest.length;
  return true;
}

const SMALL_TAG = /<br ?\/?>|<(sub|sup|kbd)>([^<\n]{1,100})<\/\1>|\[\^([1-9]\d{0,2})\](?::(?= ))?/iy;

/** What models write as HTML because Markdown lacks it, and a footnote's number. */
function smallTag(state: StateInline, silent: boolean): boolean {
  SMALL_TAG.lastIndex = state.pos;
  const [source, name, inner, footnote] = SMALL_TAG.exec(state.src) ?? [];
  if (!source || state.pos + source.length > state.posMax) return false;
  if (!silent) {
    const token = state.push("small", name?.toLowerCase() ?? (footnote ? "sup" : "br"), 0);
    Object.assign(token, { markup: source, content: inner ?? footnote ?? "" });
  }
  state.pos += source.length;
  return true;
}

/** The addresses of reference links, by label. */
export type References = Record<string, { href: string; title: string }>;

const DEFINITION = /^\[[^[\]\n]{1,100}\]: +<?https?:\/\/.*/gm;
const LABEL = /(?<=\[)[^[\]]{1,100}(?=\])/g;

/** The web addresses that a whole text defines, for parsing it a piece at a time. */
export function referencesOf(text: string): References {
  const references: References = {};
  markdown.block.parse(text.match(DEFINITION)?.join("\n\n") ?? "", markdown, { references }, []);
  return references;
}

export function refersTo(text: string, references: References): boolean {
  return text.match(LABEL)?.some((label) => markdown.utils.normalizeReference(label) in references) ?? false;
}

/** `references` are defined outside this text. */
export function parse(text: string, references?: References): Node[] {
  const tokens = markdown.parse(text, references ? { references: { ...references } } : {});
  const lines = tokens.some(({ type }) => type === "reference_definition") ? text.split(/\r\n?|\n/) : [];
  const nodes = buildTree(tokens, lines);
  // Nesting past the parser's limit is dropped without a word.
  return tokens.some(({ level }) => level >= markdown.options.maxNesting - 1)
    ? [element("p", [text])]
    : nodes;
}

/** In a label, `1.` or `#` begins no list or heading. */
export function parseLabel(text: string): Node[] {
  return buildTree(markdown.parseInline(text, { isLabel: true }), []);
}

export function textOf(node: Node): string {
  if (typeof node === "string") return node;
  return node.tag === "br" ? "\n" : node.children.map(textOf).join("");
}

/** Code and formulas have no say in it. */
export function directionOf(nodes: Node[]): Direction | undefined {
  return directionOfText(nodes.map(proseOf).join(""));
}

function proseOf(node: Node): string {
  if (typeof node === "string") return node;
  return /^(code|pre|formula)$/.test(node.tag) ? " " : ` ${node.children.map(proseOf).join("")} `;
}

function element(tag: string, children: Node[] = [], attributes: Record<string, string> = {}): Element {
  return { tag, attributes, children };
}

function buildTree(tokens: Token[], lines: string[], isInCell = false): Node[] {
  const open = [element("")];
  for (const [index, token] of tokens.entries()) {
    const parent = (token.nesting < 0 ? open.at(-2) : open.at(-1)) ?? element("");
    const textAt = (at: number): string => (tokens[at]?.type === "text" ? tokens[at].content : "");
    let added: Node[] = [];
    if (token.nesting > 0) {
      const attributes = { ...Object.fromEntries(token.attrs ?? []), mark: token.markup, number: token.info };
      open.push(element(token.tag, [], attributes));
    } else if (token.nesting < 0) added = close(open.pop() ?? element(""), parent, textAt(index + 1));
    else if (token.type === "inline")
      added = buildTree(token.children ?? [], lines, /^t[dh]$/.test(parent.tag));
    else if (token.type === "reference_definition") added = [definition(lines.slice(...(token.map ?? [])))];
    else if (token.type === "small" && token.tag === "br") {
      // In a sentence about HTML, and alone in a cell, it is the tag that is meant.
      const isNamed =
        tokens.length === 1 || (!isInCell && / $/.test(textAt(index - 1)) && textAt(index + 1) !== "");
      if (isNamed) added = [token.markup];
      else if (tokens[index + 1]?.type !== "softbreak") added = [element("br")];
    } else added = [leaf(token)];
    for (const node of added) append(parent.children, node);
  }
  return open[0]?.children ?? [];
}

function append(nodes: Node[], node: Node): void {
  const last = nodes.at(-1);
  if (typeof node === "string" && typeof last === "string") nodes[nodes.length - 1] = last + node;
  else if (node !== "") nodes.push(node);
}

function leaf({ type, tag, content, info, markup, block, attrs, children }: Token): Node {
  switch (type) {
    case "text":
      return content;
    case "formula":
      return element("formula", [markup], { tex: content, display: block ? "block" : "inline" });
    case "fence":
    case "code_block":
      return fenced(info.trim(), content);
    case "image":
      return element("img", buildTree(children ?? [], []), { src: String(attrs?.[0]?.[1]) });
    default:
      return element(tag, content ? [content] : []);
  }
}

/** `title` is all that follows the fence. */
export function fenced(title: string, content: string): Element {
  return languageOf(title) === "math" && content.length <= LONGEST_FORMULA
    ? element("formula", [content], { tex: content, display: "block" })
    : element("pre", [content], { title });
}

function definition(lines: string[]): Element {
  return element("p", buildTree(markdown.parseInline(lines.join("\n").trim(), {}), []), {
    class: "definition",
  });
}

/** What a finished element adds to its parent. */
function close(node: Element, parent: Element, after: string): Node[] {
  const { tag, children, attributes } = node;
  const { mark = "" } = attributes;
  if (/^(em|strong|s)$/.test(tag)) {
    const last = parent.children.at(-1);
    const before = typeof last === "string" ? last.slice(-40) : "";
    return isLiteral({ mark, before, inside: textOf(node), after }) ? [mark, ...children, mark] : [node];
  }
  const [first] = children;
  const box = tag === "p" && parent.tag === "li" && typeof first === "string" && /^\[([ x])\] /i.exec(first);
  if (box) children.splice(0, 1, element("task", [], { done: box[1]?.trim() ?? "" }), first.slice(3));
  return [node];
}
