import type { ComponentChildren, VNode } from "preact";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Icon } from "../../ui/icon.tsx";

interface SetbackProps {
  title: string;
  /** What the owner wrote, which is nowhere else. */
  words?: string;
  action?: ComponentChildren;
  onDismiss(): void;
  children: ComponentChildren;
}

/** Says that something of the owner's did not reach the agent. It stays until it is dismissed. */
export function Setback({ title, words, action, onDismiss, children }: SetbackProps): VNode {
  return (
    <div class="outcome setback">
      <Icon name="alert" />
      <div>
        <p>{title}</p>
        <small>{children}</small>
        {words && (
          <blockquote class="as-typed" dir="auto">
            {words}
          </blockquote>
        )}
        <div>
          {words && <CopyButton text={() => words} />}
          {action}
        </div>
      </div>
      <button type="button" class="icon-button" aria-label="Dismiss" onClick={onDismiss}>
        <Icon name="close" />
      </button>
    </div>
  );
}
