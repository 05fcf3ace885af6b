import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../../ui/icon.tsx";

interface FoldProps {
  title: string;
  status?: ComponentChildren;
  children: ComponentChildren;
}

/** One line that opens. What is inside costs nothing until then. */
export function Fold({ title, status, children }: FoldProps): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="next" />
        <span class="fold-title">{title}</span>
        {status}
      </summary>
      {open && <div class="fold-body">{children}</div>}
    </details>
  );
}
