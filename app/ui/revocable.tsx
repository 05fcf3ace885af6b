import type { ComponentChildren, VNode } from "preact";
import { Problem } from "./feedback.tsx";
import { RowText } from "./option.tsx";
import { useAction } from "./use-action.ts";

interface RevocableProps {
  title: string;
  verb?: string;
  onRevoke(): Promise<unknown>;
  children: ComponentChildren;
}

/** A row for a device, token, approval or the like, with a button that revokes it. */
export function Revocable({ title, verb = "Revoke", onRevoke, children }: RevocableProps): VNode {
  const { run, busy, problem } = useAction();
  return (
    <li class="row wraps">
      <RowText title={title}>{children}</RowText>
      <button
        type="button"
        class="button plain urgent"
        aria-label={`${verb} ${title}`}
        disabled={busy}
        onClick={() => run(onRevoke)}
      >
        {verb}
      </button>
      <Problem>{problem}</Problem>
    </li>
  );
}
