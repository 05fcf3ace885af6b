import type { VNode } from "preact";
import { Problem } from "../ui/feedback.tsx";
import { useAction } from "../ui/use-action.ts";

interface BubbleProps {
  text: string;
  /** What has become of it, unless it was simply sent. */
  note?: string;
  /** The agent does not have it yet. */
  waiting?: boolean;
  problem?: string;
  action?: { label: string; run(): Promise<unknown> };
}

/** A message of the owner's. */
export function Bubble({ text, note, waiting, problem, action }: BubbleProps): VNode {
  const acting = useAction();
  return (
    <div class="message">
      <p class={waiting ? "bubble as-typed unsent" : "bubble as-typed"} dir="auto">
        {text}
      </p>
      <Problem>{acting.problem ?? problem}</Problem>
      {note && (
        <p class="message-note">
          <span>{note}</span>
          {action && (
            <button
              type="button"
              class="button plain"
              disabled={acting.busy}
              onClick={() => acting.run(action.run)}
            >
              {action.label}
            </button>
          )}
        </p>
      )}
    </div>
  );
}
