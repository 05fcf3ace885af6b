// A fenced block: code, a diff or a diagram.
import type { VNode } from "preact";
import { languageOf } from "../../../shared/text/fences.ts";
import { CodeBox } from "../code-box.tsx";
import { Diff } from "../diff.tsx";
import { lazy } from "../lazy.tsx";

/** Mermaid lays a diagram out in one go, and on a phone it shares the page's thread. */
const LONGEST_DIAGRAM = 5000;
/** Each colour is an element, so later parts stay plain. */
const COLOURED_PARTS = 25;

const Diagram = lazy<{ text: string; children: VNode }>(
  async () => (await import("./diagram.tsx")).Diagram,
  ({ children }) => children,
);

const Highlighted = lazy<{ text: string; language: string }>(
  async () => (await import("./highlight.tsx")).Highlighted,
  ({ text }) => <span class="text-part">{text}</span>,
);

/** A block of code that is complete. `title` is all that follows the fence. */
export function Fenced({ title, text }: { title: string; text: string }): VNode {
  const language = languageOf(title);
  if (language === "diff") return <Diff text={text} />;
  const code = <Code title={title} parts={[text]} />;
  const isDiagram = language === "mermaid" && text.length <= LONGEST_DIAGRAM;
  return isDiagram ? <Diagram text={text}>{code}</Diagram> : code;
}

interface CodeProps {
  title: string;
  /** A block that is streaming or long has several, of which only the last changes. */
  parts: string[];
  /** More has arrived than these parts, so Copy must wait. */
  isPartial?: boolean;
}

export function Code({ title, parts, isPartial }: CodeProps): VNode {
  const whole = (): string => parts.join("").replace(/\n$/, "");
  return (
    <CodeBox title={title || "text"} text={isPartial ? undefined : whole}>
      {parts.map((text, index) => (
        <Highlighted text={text} language={index < COLOURED_PARTS ? languageOf(title) : ""} />
      ))}
    </CodeBox>
  );
}
