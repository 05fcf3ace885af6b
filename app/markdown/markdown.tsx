import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { type ComponentChild, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./code.tsx";

const syntax = { extensions: [gfm()], htmlExtensions: [gfmHtml()] };

/** Drawn as they are, less their attributes. Any other element gives only its content. */
const PLAIN = /^(p|h[1-6]|ul|li|blockquote|em|strong|del|code|sup|br|hr|thead|tbody|tr)$/;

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
  if (!(node instanceof Element)) return node.textContent;
  const tag = node.localName;
  if (tag === "pre") {
    const language = node.firstElementChild?.className.replace("language-", "") ?? "";
    return <Code language={language} parts={[node.textContent]} />;
  }
  const children = [...node.childNodes].map(draw);
  switch (tag) {
    case "a":
      return link(node.getAttribute("href"), children);
    // Fetching a picture would tell its host that, and when, the owner is reading.
    case "img":
      return link(node.getAttribute("src"), `Image: ${node.getAttribute("alt") || node.getAttribute("src")}`);
    case "ol":
      return <ol start={Number(node.getAttribute("start") ?? 1)}>{children}</ol>;
    case "input":
      return <input type="checkbox" disabled checked={node.hasAttribute("checked")} aria-label="Done" />;
    case "table":
      return (
        <div class="table-box">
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

function link(url: string | null, content: ComponentChild): ComponentChild {
  if (!url || !/^(https?|mailto):/i.test(url)) return content;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {content}
    </a>
  );
}
