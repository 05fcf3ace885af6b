import type { VNode } from "preact";
import type { Card } from "../../shared/cards.ts";
import { count } from "../../shared/count.ts";
import { PlainBox } from "../ui/code-box.tsx";
import { Diff } from "../ui/diff.tsx";
import { lazy } from "../ui/lazy.tsx";

const Markdown = lazy<{ text: string }>(
  async () => (await import("../markdown/markdown.tsx")).Markdown,
  ({ text }) => <p class="as-typed">{text}</p>,
);

/** All of what is being approved, or the plan. */
export function Detail({ card: { detail, detailFormat } }: { card: Card }): VNode | null {
  if (!detail) return null;
  if (detailFormat === "markdown") return <Markdown text={detail} />;
  if (detailFormat === "diff") return <Diff text={detail} />;
  const title = detailFormat === "command" ? "Command" : "Details";
  const lines = detail.trimEnd().split("\n").length;
  return <PlainBox title={lines > 1 ? `${title} · ${count(lines, "line")}` : title} text={detail} />;
}
