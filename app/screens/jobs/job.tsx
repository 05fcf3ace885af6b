import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Job } from "../../../shared/features/jobs.ts";
import { isRefusal } from "../../relay/client.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { LazyIcon } from "../../ui/lazy-icon.tsx";
import { OutputBox } from "../../ui/output-box.tsx";
import type { Resource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useLatest } from "../../ui/use-latest.ts";
import { terminalPath } from "../terminal/terminal-path.ts";
import { CommandActions } from "./command-actions.tsx";

const Offers = lazy(
  async () => (await import("../previews/offers.tsx")).Offers,
  () => null,
);

export function JobItem({ item }: { item: { id: string; text: string } }): VNode {
  const { value: job } = useJob(item.id);
  if (!job) return <p class="hint">{item.text}</p>;
  return <JobView job={job} actions={job.kind === "command" && <CommandActions job={job} />} />;
}

/** Follows one job until it has ended. The value is null if the relay has no such job, as in a fork. */
export function useJob(id: string): Resource<Job | null> {
  const relay = useRelay();
  const ended = useRef<Job>(undefined);

  async function load(): Promise<Job | null> {
    if (ended.current?.id === id) return ended.current;
    try {
      const job = await relay.call("GET /api/jobs/:id", { params: { id } });
      if (job.state !== "running") ended.current = job;
      return job;
    } catch (error) {
      if (isRefusal(error, "not_found")) return null;
      throw error;
    }
  }

  return useLatest(load, `job ${id}`, `${relay.overview.revisions.value.jobs} ${relay.connection.value}`);
}

interface JobViewProps {
  job: Job;
  /** Buttons, which go below its output. */
  actions?: ComponentChildren;
  /** It begins open even if it has succeeded. */
  isOpen?: boolean;
}

/** Open while it runs, when it has failed and if the owner typed it, unless they say otherwise. */
export function JobView({ job, actions, isOpen }: JobViewProps): VNode {
  const relay = useRelay();
  const stop = useAction();
  const [chosen, setChosen] = useState(isOpen);
  const { id, title, conversationId, kind, state, cause, output, coloured = output, ports } = job;
  const open =
    chosen ?? (state === "running" || state === "failed" || (kind === "command" && state === "done"));
  const nothing = state === "running" ? "No output yet." : "It printed nothing.";

  function stopAndKeepOpen(): void {
    setChosen(true);
    void stop.run(() => relay.call("POST /api/jobs/:id/stop", { params: { id } }));
  }

  return (
    <details
      class="fold job"
      open={open}
      onToggle={({ currentTarget }) => currentTarget.open !== open && setChosen(currentTarget.open)}
    >
      <summary>
        <LazyIcon name="execute" />
        <span class={kind === "command" ? "fold-title job-command" : "fold-title"}>{title}</span>
        <Ending job={job} />
        <Icon name="next" />
      </summary>
      {open && (
        <div class="fold-body">
          {output.trim() ? (
            <OutputBox printed={coloured} follows />
          ) : (
            !cause && kind !== "shell" && <p class="hint">{nothing}</p>
          )}
          {ports && conversationId && (
            <Offers conversationId={conversationId} addresses={ports.map((port) => ({ port, page: "" }))} />
          )}
          <Problem>{cause ?? stop.problem}</Problem>
          <div class="job-actions">
            {state === "running" && job.terminal && conversationId && (
              <a class="button" href={terminalPath(conversationId, id)}>
                Open terminal
              </a>
            )}
            {state === "running" && (
              <button
                type="button"
                class="button"
                aria-label={`Stop ${title}`}
                disabled={stop.busy}
                onClick={stopAndKeepOpen}
              >
                {stop.busy ? "Stopping…" : "Stop"}
              </button>
            )}
            {actions}
          </div>
        </div>
      )}
    </details>
  );
}

function Ending({ job: { kind, state, exitCode } }: { job: Job }): VNode {
  if (state === "running") {
    return (
      <span role="img" aria-label="running">
        <Spinner />
      </span>
    );
  }
  if (state === "done" && kind === "command") return <span class="ending">exit 0</span>;
  if (state !== "failed") return <span class="ending">{state}</span>;
  return <span class="ending urgent">failed{exitCode !== undefined && ` · exit ${exitCode}`}</span>;
}
