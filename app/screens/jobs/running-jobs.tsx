import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunningJob } from "../../../shared/features/jobs.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { useResource } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";

export const JobItem = lazy(async () => (await import("./job.tsx")).JobItem);

/** The commands and shells that the owner has running in a conversation. */
export function useRunningJobs(id: string): RunningJob[] {
  const relay = useRelay();
  const { value } = useResource(() => relay.call("GET /api/conversations/:id/jobs", { params: { id } }), {
    key: id,
    topic: "running_jobs",
  });
  return value?.jobs.filter(({ kind }) => kind) ?? [];
}

/** One line for what the owner has running, which opens to all of it, wherever the transcript has got to. */
export function RunningJobs({ conversationId }: { conversationId: string }): VNode {
  const running = useRunningJobs(conversationId);
  /** While the sheet is open, a job that ends stays in it. */
  const [opened, setOpened] = useState<RunningJob[]>();
  const added = running.filter((job) => !opened?.some((each) => each.id === job.id));
  if (opened && added.length > 0) setOpened([...opened, ...added]);

  return (
    <>
      {running.length > 0 && (
        <button type="button" class="work" aria-haspopup="dialog" onClick={() => setOpened(running)}>
          <span class="fold-title">{running.map(({ title }) => title).join(" · ")}</span>
          <b>{count(running.length, "job")} running</b>
          <Icon name="next" />
        </button>
      )}
      {opened && (
        <Sheet title="Jobs" onClose={() => setOpened(undefined)}>
          <div>
            {opened.toReversed().map((job) => (
              <JobItem key={job.id} item={{ id: job.id, text: job.title }} />
            ))}
          </div>
        </Sheet>
      )}
    </>
  );
}
