// A text file, of which only the parts that the owner asks for are fetched and drawn.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Hunk } from "../../../shared/features/changes.ts";
import type { FilePart, FileView } from "../../../shared/features/files.ts";
import { inBackground } from "../../relay/background.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { MoreButton } from "../../ui/more-button.tsx";
import { Lines } from "../changes/lines.tsx";

const PART_LINES = 1000;
const LINES_ABOVE_MARK = 200;

/** The part that holds a line, or the first if the file has no such line. */
export async function fetchAround(relay: Relay, id: string, path: string, line: number): Promise<FileView> {
  const view = await fetchPart(relay, id, path, line <= PART_LINES ? 1 : line - LINES_ABOVE_MARK);
  if (view.kind !== "text" || line < after(view)) return view;
  // Very long lines end a part early.
  if (view.truncated) return fetchPart(relay, id, path, line);
  return view.lines.length === 0 && view.from > 1 ? fetchPart(relay, id, path, 1) : view;
}

function fetchPart(
  relay: Relay,
  id: string,
  path: string,
  from: number,
  limit = PART_LINES,
): Promise<FileView> {
  return relay.call("GET /api/conversations/:id/file", { params: { id }, query: { path, from, limit } });
}

function after(part: FilePart | undefined): number {
  return part ? part.from + part.lines.length : 1;
}

interface PartsProps {
  conversationId: string;
  path: string;
  first: FilePart;
  marked?: number;
}

export function FileParts({ conversationId, path, first, marked }: PartsProps): VNode {
  const relay = useRelay();
  const [others, setOthers] = useState<FilePart[]>([]);
  const parts = [first, ...others].sort((a, b) => a.from - b.from);
  const box = useRef<HTMLDivElement>(null);
  /** Set while lines are added above, to keep those that the reader has in view where they are. */
  const fromEnd = useRef<number>(undefined);
  const scroller = (): Element | null | undefined => box.current?.closest(".scroller");

  useLayoutEffect(() => {
    const page = scroller();
    if (page && fromEnd.current) page.scrollTop = page.scrollHeight - fromEnd.current;
    fromEnd.current = undefined;
  }, [others]);

  // A new first part means that the file was read again, and it may have changed.
  useEffect(() => {
    for (const part of others) inBackground("read a file again", reload(part));
  }, [first]);

  async function reload({ from, lines, truncated }: FilePart): Promise<void> {
    const view = await fetchPart(
      relay,
      conversationId,
      `./${path}`,
      from,
      truncated ? lines.length : PART_LINES,
    );
    const now = view.kind === "text" && view.lines.length > 0 ? [view] : [];
    setOthers((shown) => shown.flatMap((part) => (part.from === from ? now : [part])));
  }

  async function load(from: number, until: number, isAbove: boolean): Promise<void> {
    const view = await fetchPart(relay, conversationId, `./${path}`, from, until - from);
    if (view.kind !== "text") throw new Error("This file is no longer text. Open it again.");
    const page = scroller();
    if (page && isAbove) fromEnd.current = page.scrollHeight - page.scrollTop;
    setOthers((shown) => [...shown, view]);
  }

  const last = parts.at(-1);
  const isMissing = marked !== undefined && marked >= after(first);
  return (
    <div ref={box} class="stack">
      {isMissing && <p class="hint">This file has no line {marked}.</p>}
      <div class="group changed-files file-parts">
        {parts.map((part, index) => {
          const gapStart = Math.max(after(parts[index - 1]), part.from - PART_LINES);
          return (
            <div key={part.from}>
              {gapStart < part.from && (
                <MoreButton load={() => load(gapStart, part.from, true)}>Show earlier lines</MoreButton>
              )}
              <Part conversationId={conversationId} path={path} part={part} marked={marked} />
            </div>
          );
        })}
        {last?.truncated && (
          <MoreButton load={() => load(after(last), after(last) + PART_LINES, false)}>
            Show later lines
          </MoreButton>
        )}
      </div>
    </div>
  );
}

function Part({ part, ...rest }: Omit<PartsProps, "first"> & { part: FilePart }): VNode {
  const hunks = useMemo(() => [asHunk(part)], [part]);
  return (
    <>
      <Lines {...rest} hunks={hunks} />
      {part.isCut && (
        <p class="row muted">This line is too long to show whole. Download the file to read its end.</p>
      )}
    </>
  );
}

function asHunk({ from, lines }: FilePart): Hunk {
  return {
    range: { oldStart: from, oldLines: lines.length, newStart: from, newLines: lines.length },
    heading: "",
    lines: lines.map((text, index) => ({ kind: "context", number: from + index, text, ending: "lf" })),
  };
}
