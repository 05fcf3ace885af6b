import type { VNode } from "preact";
import { CodeBox } from "../code-box.tsx";
import { Diff } from "../diff.tsx";
import { lazy } from "../lazy.tsx";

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
