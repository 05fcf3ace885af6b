// Draws what `parse` has read. Nothing that an agent wrote is ever put in the page as markup.
import { type ComponentChild, h, type VNode } from "preact";
import { pathOfLink } from "../../../shared/features/named-media.ts";
import { type Direction, RTL_LETTER, splitAtOpposites } from "../../../shared/text/direction.ts";
import { lazy } from "../lazy.tsx";
import { Fenced } from "./fenced.tsx";
import { Destination, FileLink, ReplyMedia } from "./file-links.tsx";
import { splitAtPaths } from "./file-mentions.ts";
import {
  directionOf,
  type Element,
  fenced,
  type Node,
  parse,
  parseLabel,
  type References,
  textOf,
} from "./parse.ts";

/** A file's `:12` is no scheme. */
const HAS_HOST = /^(?!file:)([a-z][\w+.-]*:(?!\d+(?:[:-]\d+)?$)|\/\/)/i;
/** A heading or a query after a file's name. `#L12` is a line. */
const ANCHOR = /(\.\w{1,20})[?#](?!L\d)[^/]{0,200}$/;
const HAS_DIRECTION = /^(p|h\d|[uo]l|blockquote|table|t[hd])$/;

interface Surroundings {
  /** Set only if the text has a script that runs from the right. */
  direction?: Direction;
  /** Inside a link or a button, nothing is a link. */
  isInControl?: boolean;
}

export function drawLabel(text: string): VNode {
  const nodes = parseLabel(text);
  const direction = RTL_LETTER.test(text) ? directionOf(nodes) : undefined;
  return (
    <span class="prose label" dir={direction}>
      {drawAll(nodes, { direction, isInControl: true })}
    </span>
  );
}

export function drawMarkdown(
  text: string,
  references?: References,
  pick = (nodes: Node[]): Node[] => nodes,
): ComponentChild[] {
  const nodes = parse(text, references);
  return drawAll(pick(nodes), {
    direction: RTL_LETTER.test(text) ? (directionOf(nodes) ?? "ltr") : undefined,
  });
}

export function drawFence(title: string, code: string): ComponentChild {
  return draw(fenced(title, code), {});
}

function drawAll(nodes: Node[], around: Surroundings): ComponentChild[] {
  return nodes.map((node) => (typeof node === "string" ? drawText(node, around) : draw(node, around)));
}

function draw(node: Element, around: Surroundings): ComponentChild {
  const { tag, attributes, children } = node;
  const dir =
    around.direction && HAS_DIRECTION.test(tag) ? (directionOf(children) ?? around.direction) : undefined;
  const within = { ...around, direction: dir ?? around.direction };
  switch (tag) {
    case "pre":
      return <Fenced title={attributes.title ?? ""} text={textOf(node)} />;
    case "formula":
      return (
        <Formula tex={attributes.tex ?? ""} source={textOf(node)} isBlock={attributes.display === "block"} />
      );
    case "code":
      return fileLink(textOf(node), <code dir="auto">{textOf(node)}</code>, around);
    case "a":
      return link(node, around);
    case "img":
      return picture(attributes.src ?? "", textOf(node), around);
    case "task":
      return <input type="checkbox" disabled checked={attributes.done !== ""} aria-label="Done" />;
    case "ol":
      return numberedList(node, dir, within);
    case "ul":
      return h(tag, { dir, class: attributes.mark === "+" ? "plus" : undefined }, drawAll(children, within));
    case "table":
      return <Table dir={dir}>{drawAll(children, within)}</Table>;
    default:
      if (tag === "p" && dir) return paragraphByLines(node, within);
      return h(tag === "s" ? "del" : tag, { dir, class: attributes.class }, drawAll(children, within));
  }
}

/** The numbers are the author's own, unless they are all the same. */
function numberedList(
  { attributes, children }: Element,
  dir: Direction | undefined,
  within: Surroundings,
): VNode {
  const items = children.filter((item) => typeof item !== "string");
  const numbers = items.map((item) => Number(item.attributes.number));
  const [first = 1] = numbers;
  const values = numbers.every((number) => number === first) ? numbers.map((_, at) => first + at) : numbers;
  const digits = values.reduce((most, value) => Math.max(most, String(value).length), 1);
  return (
    <ol
      dir={dir}
      start={first}
      class={attributes.mark === ")" ? "bracketed" : undefined}
      style={{ "--digits": digits }}
    >
      {items.map((item, at) => (
        <li value={values[at]}>{drawAll(item.children, within)}</li>
      ))}
    </ol>
  );
}

/** A line and its translation below it run different ways. */
function paragraphByLines({ attributes, children }: Element, around: Surroundings): VNode {
  const lines: Node[][] = [[]];
  for (const node of children) {
    if (typeof node !== "string" && node.tag === "br") lines.push([]);
    else lines.at(-1)?.push(node);
  }
  return (
    <p dir={around.direction} class={attributes.class}>
      {lines.map((line, at) => {
        const direction = directionOf(line) ?? around.direction;
        return (
          <span class="line-of-text" dir={direction}>
            {drawAll(line, { ...around, direction })}
            {at < lines.length - 1 && <br />}
          </span>
        );
      })}
    </p>
  );
}

function drawText(text: string, around: Surroundings): ComponentChild {
  const { direction } = around;
  if (!direction) return withFileLinks(text, around);
  return splitAtOpposites(text, direction).map((part, index) =>
    index % 2 === 0 ? (
      withFileLinks(part, around)
    ) : (
      <bdi dir={direction === "rtl" ? "ltr" : "rtl"}>{withFileLinks(part, around)}</bdi>
    ),
  );
}

function withFileLinks(text: string, around: Surroundings): ComponentChild {
  const parts = splitAtPaths(text);
  if (parts.length === 1) return text;
  return parts.map((part, index) => (index % 2 === 0 ? part : fileLink(part, part, around)));
}

function fileLink(path: string, content: ComponentChild, { isInControl }: Surroundings): ComponentChild {
  return isInControl ? content : <FileLink path={path}>{content}</FileLink>;
}

/** Fetching a picture from elsewhere would tell its host that, and when, the owner is reading. */
function picture(href: string, label: string, around: Surroundings): ComponentChild {
  const fallback = link({ attributes: { href }, children: [`Image: ${label || href}`] }, around);
  if (HAS_HOST.test(href)) return fallback;
  return (
    <ReplyMedia path={pathOfLink(href)} label={label}>
      {fallback}
    </ReplyMedia>
  );
}

function link({ attributes, children }: Omit<Element, "tag">, around: Surroundings): ComponentChild {
  const { href = "", title } = attributes;
  const content = drawAll(children, { ...around, isInControl: true });
  if (around.isInControl) return content;
  const destination = pathOfLink(href);
  if (!HAS_HOST.test(href)) {
    const label = children.map(textOf).join("");
    return (
      <FileLink path={pathOfLink(href.replace(ANCHOR, "$1"))} written={{ label, destination }}>
        {content}
      </FileLink>
    );
  }
  if (!/^(https?|mailto):/i.test(href)) return [content, <Destination text={destination} />];
  // WebKit would open the app's own address in a new tab as if another site had asked for it.
  const isOwn = URL.canParse(href) && new URL(href).origin === location.origin;
  return (
    <a href={href} title={title} target={isOwn ? undefined : "_blank"} rel="noreferrer">
      {content}
    </a>
  );
}

export function Table({ dir, children }: { dir?: Direction; children: ComponentChild }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls a box by keyboard only if it takes focus
    <div class="table-box" dir={dir} tabIndex={0}>
      <table>{children}</table>
    </div>
  );
}

const Formula = lazy<{ tex: string; source: string; isBlock: boolean }>(
  async () => (await import("./formula.tsx")).Formula,
  ({ source }) => <code class="tex">{source}</code>,
);
