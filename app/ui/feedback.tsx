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
      <div>{typeof children === "string" ? withCode(children) : children}</div>
    </div>
  );
}

interface EmptyProps {
  title: string;
  /** No header is above it, so its title is the page's. */
  alone?: boolean;
  children?: ComponentChildren;
}

export function Empty({ title, alone, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      {alone ? <h1>{title}</h1> : <h2>{title}</h2>}
      {children}
    </div>
  );
}

/** Shows text between backticks as code. The relay's messages mark commands that way. */
export function withCode(text: string): (string | VNode)[] {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part));
}
