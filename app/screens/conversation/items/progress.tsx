import type { VNode } from "preact";
import type { ToolCall } from "../../../../shared/agents/agent.ts";
import { Spinner } from "../../../ui/feedback.tsx";

const TONES: Partial<Record<ToolCall["status"], string>> = { failed: "urgent", unknown: "warning" };

/** Success is the usual case, and goes unsaid. `times` is how many calls of a run ended so. */
export function Progress({ status, times }: { status: ToolCall["status"]; times?: number }): VNode | null {
  if (status === "done") return null;
  if (status === "running") {
    return (
      <span role="img" aria-label="running">
        <Spinner />
      </span>
    );
  }
  return (
    <span class={`ending ${TONES[status] ?? ""}`}>
      {times} {status === "unknown" && !times ? "outcome unknown" : status}
    </span>
  );
}
