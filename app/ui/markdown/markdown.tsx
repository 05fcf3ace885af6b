import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { pathOfLink } from "../../../shared/features/named-media.ts";
import { CodeBox } from "../code-box.tsx";
import { Diff } from "../diff.tsx";
import { lazy } from "../lazy.tsx";
import { FileLink, ReplyMedia } from "./file-links.tsx";
import { splitAtPaths } from "./file-mentions.ts";

const syntax = { extensions: [gfm()], htmlExtensions: [gfmHtml()] };

/** These elements are drawn, without their attributes. Of any other, only the content is drawn. */
const PLAIN = /^(p|h[1-6]|ul|li|blockquote|em|strong|del|sup|br|hr|thead|tbody|tr)$/;
const HAS_HOST = /^([a-z][\w+.-]*:|\/\/)/i;

export function Markdown({ text }: { text: string }): VNode {
  return <div class="prose">{useMemo(() => drawMarkdown(text), [text])}</div>;
}

/**
 * micromark escapes raw HTML. Its output is still never put in the page: it is read in an inert
 * template, and only the elements and attributes named here are drawn.
 */
export function drawMarkdown(text: string): ComponentChild[] {
  const template = document.createElement("template");
  template.innerHTML = micromark(text, syntax);
  return [...template.content.childNodes].map(draw);
}

function draw(node: Node): ComponentChild {
  if (!(node instanceof Element)) return drawText(node);
  const tag = node.localName;
  if (tag === "pre") {
    const language = node.firstElementChild?.className.replace("language-", "") ?? "";
    return <Code language={language} parts={[node.textContent]} />;
  }
  const children = [...node.childNodes].map(draw);
  switch (tag) {
    case "a":
      return link(node.getAttribute("href"), children);
    case "img":
      return picture(node.getAttribute("src") ?? "", node.getAttribute("alt") ?? "");
    case "code":
      return inlineCode(node);
    case "ol":
      return <ol start={Number(node.getAttribute("start") ?? 1)}>{children}</ol>;
    case "input":
      return <input type="checkbox" disabled checked={node.hasAttribute("checked")} aria-label="Done" />;
    case "table":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls a box by keyboard only if it takes focus
        <div class="table-box" tabIndex={0}>
          <table>{children}</table>
        </div>
      );
    case "th":
    case "td":
      return h(tag, { class: node.getAttribute("align") }, children);
    default:
      return PLAIN.test(tag) ? h(tag, null, children) : children;
  }
}

function drawText(node: Node): ComponentChild {
  const text = node.textContent ?? "";
  if (node.parentElement?.closest("a")) return text;
  const parts = splitAtPaths(text);
  if (parts.length === 1) return text;
  return parts.map((part, index) => (index % 2 === 0 ? part : <FileLink path={part}>{part}</FileLink>));
}

function inlineCode(node: Element): ComponentChild {
  const text = node.textContent;
  const code = <code>{text}</code>;
  return node.closest("a") ? code : <FileLink path={text}>{code}</FileLink>;
}

/** Fetching a picture from elsewhere would tell its host that, and when, the owner is reading. */
function picture(url: string, label: string): ComponentChild {
  const fallback = link(url, `Image: ${label || url}`);
  if (HAS_HOST.test(url)) return fallback;
  return (
    <ReplyMedia path={pathOfLink(url)} label={label}>
      {fallback}
    </ReplyMedia>
  );
}

function link(url: string | null, content: ComponentChild): ComponentChild {
  if (!url) return content;
  if (!HAS_HOST.test(url)) return <FileLink path={pathOfLink(url)}>{content}</FileLink>;
  if (!/^(https?|mailto):/i.test(url)) return content;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {content}
    </a>
  );
}

const Highlighted = lazy<{ text: string; language: string }>(
  async () => (await import("./highlight.tsx")).Highlighted,
  ({ text }) => <span class="code-part">{text}</span>,
);

/** A block of code. While it streams it comes in several parts, of which only the last changes. */
export function Code({ language, parts }: { language: string; parts: string[] }): VNode {
  if (language === "diff" && parts.length === 1) return <Diff text={parts.join("")} />;
  return (
    <CodeBox title={language || "text"} text={() => parts.join("").replace(/\n$/, "")}>
      {parts.map((text) => (
        <Highlighted text={text} language={language} />
      ))}
    </CodeBox>
  );
}
