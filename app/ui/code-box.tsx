import type { ComponentChildren, VNode } from "preact";
import { CopyButton } from "./copy-button.tsx";
import { LongText } from "./gradual.tsx";

interface CodeBoxProps {
  /** Left out, the box has no caption and no Copy. */
  title?: string;
  /** What Copy copies. Without it, Copy is disabled. */
  text?(): string;
  /** Long lines wrap, so that nothing is out of sight. */
  wrap?: boolean;
  children: ComponentChildren;
}

export function CodeBox({ title, text, wrap, children }: CodeBoxProps): VNode {
  return (
    <figure class="code-box">
      {title !== undefined && (
        <figcaption>
          <span>{title}</span>
          <CopyButton text={text} />
        </figcaption>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls a box by keyboard only if it takes focus */}
      <pre class={wrap ? "wrap" : undefined} tabIndex={0}>
        <code>{children}</code>
      </pre>
    </figure>
  );
}

export function PlainBox({ title, text }: { title: string; text: string }): VNode {
  return (
    <CodeBox title={title} text={() => text} wrap>
      <LongText text={text} />
    </CodeBox>
  );
}
