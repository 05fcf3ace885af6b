import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Job } from "../../../shared/features/jobs.ts";
import { isRefusal } from "../../relay/client.ts";
import { useRelay } from "../../relay/relay.ts";
import { CodeBox } from "../../ui/code-box.tsx";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { type Resource, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";

/** How far from the end of the output a reader may be, in pixels, and still be taken along. */
const AT_END = 24;

export function JobItem({ item }: { item: { id: string; text: string } }): VNode {
  const { value: job } = useJob(item.id);
  return job ? <JobView job={job} /> : <p class="hint">{item.text}</p>;
}

/** Follows one job until it has ended. The value is null if the relay has no such job, as in a fork. */
export function useJob(id: string): Resource<Job | null> {
  const relay = useRelay();
  const [job, setJob] = useState<Job | null>();
  const fetching = useRef<Promise<unknown>>(undefined);
  const isDue = useRef(false);

  // On a slow link the next event comes before the answer, and `useResource` alone would then drop every answer.
  async function load(): Promise<void> {
    if (job !== undefined && job?.state !== "running") return;
    isDue.current = true;
    await Promise.allSettled([fetching.current]);
    if (isDue.current) {
      isDue.current = false;
      fetching.current = relay
        .call("GET /api/jobs/:id", { params: { id } })
        .then(setJob, (error: unknown) => {
          if (!isRefusal(error, "not_found")) throw error;
          setJob(null);
        });
    }
    await fetching.current;
  }

  return { value: job, problem: useResource(load, { topic: "jobs" }).problem };
}

/** Open while it runs and when it has failed, unless the owner says otherwise. `actions` go below its output. */
export function JobView({ job, actions }: { job: Job; actions?: ComponentChildren }): VNode {
  const relay = useRelay();
  const stop = useAction();
  const [chosen, setChosen] = useState<boolean>();
  const { id, title, state, cause, output } = job;
  const open = chosen ?? (state === "running" || state === "failed");

  return (
    <details
      class="fold job"
      open={open}
      onToggle={({ currentTarget }) => currentTarget.open !== open && setChosen(currentTarget.open)}
    >
      <summary>
        <Icon name="next" />
        <span class="fold-title">{title}</span>
        <Ending job={job} />
      </summary>
      {open && (
        <div class="fold-body">
          {output.trim() ? (
            <Output text={output.trimEnd()} />
          ) : (
            !cause && <p class="hint">{state === "running" ? "No output yet." : "It printed nothing."}</p>
          )}
          <Problem>{cause ?? stop.problem}</Problem>
          {actions}
          {state === "running" && (
            <button
              type="button"
              class="button"
              aria-label={`Stop ${title}`}
              disabled={stop.busy}
              onClick={() => stop.run(() => relay.call("POST /api/jobs/:id/stop", { params: { id } }))}
            >
              {stop.busy ? "Stopping…" : "Stop"}
            </button>
          )}
        </div>
      )}
    </details>
  );
}

function Ending({ job: { state, exitCode } }: { job: Job }): VNode {
  if (state === "running") {
    return (
      <span role="img" aria-label="running">
        <Spinner />
      </span>
    );
  }
  if (state !== "failed") return <span class="ending">{state}</span>;
  return <span class="ending urgent">failed{exitCode !== undefined && ` · exit ${exitCode}`}</span>;
}

/** Shows the end as it grows, unless the reader has scrolled back. */
function Output({ text }: { text: string }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const earlierHeight = useRef(0);
  useLayoutEffect(() => {
    const box = frame.current?.querySelector("pre");
    if (!box) return;
    if (box.scrollTop + box.clientHeight >= earlierHeight.current - AT_END) box.scrollTop = box.scrollHeight;
    earlierHeight.current = box.scrollHeight;
  }, [text]);
  return (
    <div ref={frame}>
      <CodeBox title="Output" text={() => text} wrap>
        {text}
      </CodeBox>
    </div>
  );
}
