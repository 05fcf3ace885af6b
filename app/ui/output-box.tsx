import Anser from "anser";
import type { CSSProperties, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { colouredOutput, withoutColours } from "../../shared/text/printed.ts";
import { CodeBox } from "./code-box.tsx";

/** How far from the end of the output a reader may be, in pixels, and still be taken along. */
const AT_END = 24;

/** What a program printed, in its colours. With `follows` it shows the end as that grows, unless the reader has scrolled back. */
export function OutputBox({ printed, follows }: { printed: string; follows?: boolean }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const earlierHeight = useRef(0);
  const text = useMemo(() => colouredOutput(printed).trimEnd(), [printed]);
  const pieces = useMemo(() => Anser.ansiToJson(text, { remove_empty: true }).map(drawPiece), [text]);

  useLayoutEffect(() => {
    const box = frame.current?.querySelector("pre");
    if (!box || !follows) return;
    if (box.scrollTop + box.clientHeight >= earlierHeight.current - AT_END) box.scrollTop = box.scrollHeight;
    earlierHeight.current = box.scrollHeight;
  }, [text]);

  return (
    <div ref={frame} class="output-box">
      <CodeBox title="Output" text={() => withoutColours(text)} wrap>
        {pieces}
      </CodeBox>
    </div>
  );
}

/** The style sheet keeps each colour's hue, and sets a lightness that can be read on the page. */
function drawPiece({ content, fg, bg, decorations }: Anser.AnserJsonEntry): VNode | string {
  if (!fg && !bg && decorations.length === 0) return content;
  const style: CSSProperties = { "--ink": fg && `rgb(${fg})`, "--paper": bg && `rgb(${bg})` };
  const names = [...decorations, fg && "ink", bg && "paper"].filter(Boolean);
  return (
    <span class={names.map((name) => `ansi-${name}`).join(" ")} style={style}>
      {content}
    </span>
  );
}
