import type { VNode } from "preact";
import type { Task } from "../../../shared/agent.ts";
import { Spinner } from "../../ui/feedback.tsx";

/** Success is the usual case, and goes unsaid. */
export function Progress({ status }: { status: Task["status"] }): VNode | null {
  if (status === "done") return null;
  if (status !== "running") return <span class={status === "failed" ? "urgent" : undefined}>{status}</span>;
  return (
    <span role="img" aria-label="running">
      <Spinner />
    </span>
  );
}
