import type { VNode } from "preact";
import { Problem, Spinner } from "./feedback.tsx";
import { useAction } from "./use-action.ts";

/** Fetches the next page of a list. */
export function MoreButton({ load, children }: { load(): Promise<void>; children: string }): VNode {
  const { run, busy, problem } = useAction();
  return (
    <>
      <Problem>{problem}</Problem>
      <button type="button" class="button plain" disabled={busy} onClick={() => run(load)}>
        {busy && <Spinner />} {children}
      </button>
    </>
  );
}
