import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Hunk, HunkLine, HunkRange } from "../../../shared/features/changes.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { QuoteSheet } from "./quoting.tsx";

const SIGNS = { added: "+", removed: "−", context: "" };
const DEEPEST_INDENT = 16;

interface LinesProps {
  conversationId: string;
  path: string;
  hunks: Hunk[];
  /** The number of a line to scroll to. */
  marked?: number;
  /** Offered above each hunk. */
  onDiscard?(hunk: HunkRange): void;
}

/** Numbered lines that wrap. Tapping one quotes it. */
export function Lines({ conversationId, path, hunks, marked, onDiscard }: LinesProps): VNode {
  const [quoted, setQuoted] = useState<HunkLine>();
  const box = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    box.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  }, [marked]);

  // The rows are drawn once for each diff, and must call the latest listener.
  const discard = useRef(onDiscard);
  discard.current = onDiscard;

  const rows = useMemo(() => {
    const hasBareEndings = hunks.some(({ lines }) => lines.some(({ ending }) => ending === "lf"));
    return hunks.map(({ heading, lines, range }, index) => (
      <>
        {(index > 0 || heading || onDiscard) && (
          <p class="hunk-heading">
            <span>⋯ {heading}</span>
            {onDiscard && (
              <button type="button" class="button plain" onClick={() => discard.current?.(range)}>
                Discard this change
              </button>
            )}
          </p>
        )}
        {lines.map((line) => (
          <button
            type="button"
            class={`line ${line.kind}`}
            aria-current={line.number === marked ? "location" : undefined}
            onClick={() => getSelection()?.isCollapsed !== false && setQuoted(line)}
          >
            <span class="line-number">{line.number}</span>
            <span>{SIGNS[line.kind]}</span>
            <span class="line-text" style={{ "--indent": indentOf(line.text) }}>
              {revealInvisible(line.text).replaceAll("\t", "  ")}
              {line.ending === "crlf" && hasBareEndings && <small> CRLF</small>}
              {line.ending === "none" && <small> no final newline</small>}
            </span>
          </button>
        ))}
      </>
    ));
  }, [hunks, marked]);

  return (
    <>
      <div ref={box} class="lines">
        {rows}
      </div>
      {quoted && (
        <QuoteSheet
          conversationId={conversationId}
          path={path}
          line={quoted}
          onClose={() => setQuoted(undefined)}
        />
      )}
    </>
  );
}

/** Where the rest of a wrapped line begins: a little deeper than the line, so the code keeps its shape. */
function indentOf(text: string): string {
  const leading = text.slice(0, text.length - text.trimStart().length).replaceAll("\t", "  ");
  return `${Math.min(leading.length, DEEPEST_INDENT) + 2}ch`;
}
