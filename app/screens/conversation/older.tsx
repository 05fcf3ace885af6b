import type { RefObject, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Transcript } from "../../relay/transcript.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { useAction } from "../../ui/use-action.ts";

/** Fetches the page above as the reader nears it. After a failure it waits to be asked. */
export function Older({
  transcript,
  scroller,
}: {
  transcript: Transcript;
  scroller: RefObject<HTMLElement | null>;
}): VNode {
  const button = useRef<HTMLButtonElement>(null);
  const { run, busy, problem } = useAction();
  const load = (): Promise<void> => run(transcript.loadOlder);

  useEffect(() => {
    if (busy || problem || !button.current) return;
    const nearing = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && load(), {
      root: scroller.current,
      rootMargin: "600px 0px 0px",
    });
    nearing.observe(button.current);
    return () => nearing.disconnect();
  }, [busy, problem]);

  return (
    <div class="stack">
      <Problem>{problem}</Problem>
      <button ref={button} type="button" class="button plain muted" disabled={busy} onClick={load}>
        {busy && <Spinner />} Earlier messages
      </button>
    </div>
  );
}
