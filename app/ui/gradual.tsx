// Draws what is long a step in each frame, so that the page goes on answering taps meanwhile.
import type { ComponentChild, VNode } from "preact";
import { useEffect, useMemo, useReducer, useRef } from "preact/hooks";
import { splitInSteps } from "./effort.ts";

/** How far to draw now, on the way to `end`. Each time that its component is drawn, it goes one step further. */
export function useGradually(end: number, stepFrom = (reached: number): number => reached + 1): number {
  const reached = useRef(0);
  const [, redraw] = useReducer((times: number, _: number) => times + 1, 0);
  reached.current = Math.min(end, stepFrom(reached.current));
  useEffect(() => {
    if (reached.current === end) return undefined;
    const frame = requestAnimationFrame(redraw);
    return () => cancelAnimationFrame(frame);
  }, [reached.current, end]);
  return reached.current;
}

interface PartsProps<Part> {
  parts: Part[];
  /** It is called again only for a part that has changed. */
  draw(part: Part): ComponentChild;
}

/** Each part is a block, so the browser need not lay out those above it again. */
export function Gradually<Part>({ parts, draw }: PartsProps<Part>): VNode[] {
  return parts.slice(0, useGradually(parts.length)).map((part) => <Drawn part={part} draw={draw} />);
}

function Drawn<Part>({ part, draw }: { part: Part } & Pick<PartsProps<Part>, "draw">): VNode {
  return useMemo(() => <span class="text-part">{draw(part)}</span>, [part]);
}

/** Plain text of any length. */
export function LongText({ text }: { text: string }): VNode | string {
  const parts = useMemo(() => splitInSteps(text), [text]);
  return parts.length > 1 ? <Gradually parts={parts} draw={String} /> : text;
}
