import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Card, Span } from "../../../shared/cards/cards.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { CodeBox } from "../../ui/code-box.tsx";
import { Diff } from "../../ui/diff.tsx";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { LongText } from "../../ui/gradual.tsx";
import { useAction } from "../../ui/use-action.ts";
import { AgentText } from "./agent-text.tsx";

/** One line of at most this length needs no caption. */
const BRIEF_CHARACTERS = 200;

/**
 * What is being approved, or the plan. A long one is fetched a part at a time, because a phone could not draw
 * it whole.
 */
export function Detail({ card }: { card: Card }): VNode | null {
  const relay = useRelay();
  const { id, detail, detailFormat, detailParts, marks } = card;
  const [{ part, text }, setShown] = useState({ part: 1, text: detail });
  const loading = useAction();
  if (!text) return null;
  if (!detailParts) return <DetailText text={text} format={detailFormat} marks={marks} />;

  async function show(wanted: number): Promise<void> {
    const query = { part: wanted };
    setShown({ ...query, ...(await relay.call("GET /api/cards/:id/detail", { params: { id }, query })) });
  }

  const pageButton = (label: string, wanted: number): VNode => (
    <button
      type="button"
      class="button plain"
      disabled={wanted < 1 || wanted > detailParts}
      onClick={() => loading.busy || loading.run(() => show(wanted))}
    >
      {label}
    </button>
  );

  return (
    <>
      <DetailText key={part} text={text} format={detailFormat} isPart />
      <div class="detail-parts">
        {pageButton("Previous", part - 1)}
        <b role="status" class="warning">
          {loading.busy && <Spinner />} Part {part} of {detailParts}
        </b>
        {pageButton("Next", part + 1)}
      </div>
      <Problem>{loading.problem}</Problem>
    </>
  );
}

interface DetailTextProps {
  text: string;
  format: Card["detailFormat"];
  marks?: Span[];
  /** Only a part is shown, so the title says that its counts are for this part. */
  isPart?: boolean;
}

function DetailText({ text, format, marks = [], isPart }: DetailTextProps): VNode {
  const scope = isPart ? ", this part" : "";
  if (format === "markdown") return <AgentText text={text} />;
  if (format === "diff") return <Diff text={text} title={`Changes${scope}`} />;
  const title = (format === "command" ? "Command" : "Details") + scope;
  const lines = text.trimEnd().split("\n").length;
  const caption = lines > 1 ? `${title} · ${count(lines, "line")}` : title;
  const isBrief = lines === 1 && text.length <= BRIEF_CHARACTERS;
  return (
    <CodeBox title={isBrief ? undefined : caption} text={() => text} wrap>
      {marks.flatMap(([start, end], index) => [
        text.slice(marks[index - 1]?.[1] ?? 0, start),
        <mark key={start}>{text.slice(start, end)}</mark>,
      ])}
      <LongText text={text.slice(marks.at(-1)?.[1] ?? 0)} />
    </CodeBox>
  );
}
