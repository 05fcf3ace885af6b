import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon.tsx";

export function Spinner(): VNode {
  return <span class="spinner" aria-hidden="true" />;
}

export function Waiting({ children = "Loading…" }: { children?: ComponentChildren }): VNode {
  return (
    <p class="waiting" role="status">
      <Spinner /> {children}
    </p>
  );
}

/** Draws nothing when there is no problem. */
export function Problem({ children }: { children?: ComponentChildren }): VNode | null {
  if (!children) return null;
  return (
    <div class="problem" role="alert">
      <Icon name="alert" />
      <div>{children}</div>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}
