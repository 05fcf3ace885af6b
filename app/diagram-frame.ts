// The script of the sandboxed frame that draws diagrams for ui/markdown/diagram.tsx. Mermaid is loaded before it.
import { groupByName } from "../shared/group-by.ts";
import type { DiagramRequest, Drawing } from "./ui/markdown/diagram.tsx";

declare const mermaid: {
  initialize(config: object): void;
  render(id: string, text: string): Promise<{ svg: string }>;
};

/** Mermaid would take the `<String>` of `List<String>` for HTML, and drop it. */
const NOT_A_TAG = /(?<!<)<(?!(?:br|b|i|em|strong|code)\b)(\w[\w, .]*)>/gi;

/** Laying out more would hold up the page. */
const MOST_EDGES = 100;

// Mermaid's parsers call this, which Safari has only from 17.4.
Object.groupBy ??= groupByName;

async function draw({ text, isDark }: DiagramRequest): Promise<Drawing | undefined> {
  mermaid.initialize({
    startOnLoad: false,
    maxEdges: MOST_EDGES,
    theme: isDark ? "dark" : "neutral",
    fontFamily: "system-ui, sans-serif",
  });
  try {
    document.body.innerHTML = (await mermaid.render("diagram", text.replace(NOT_A_TAG, "#lt;$1#gt;"))).svg;
    const styles = [...document.querySelectorAll("style")];
    for (const style of styles) style.remove();
    return {
      svg: document.body.innerHTML,
      css: styles.map((style) => style.textContent).join(""),
      width: document.querySelector("svg")?.viewBox.baseVal.width ?? 0,
    };
  } catch (error) {
    console.warn("Mermaid could not read a diagram.", error);
    return undefined;
  } finally {
    document.body.replaceChildren();
  }
}

let latest = Promise.resolve();
addEventListener("message", ({ data, ports: [reply] }: MessageEvent<DiagramRequest>) => {
  latest = latest.then(async () => reply?.postMessage(await draw(data)));
});
parent.postMessage("ready", "*");
