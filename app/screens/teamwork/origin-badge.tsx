import type { VNode } from "preact";
import type { Origin } from "../../../shared/conversations/origin.ts";
import { conversationPath } from "../../../shared/sync/push.ts";

/** Says who wrote a prompt that the owner did not. */
export function OriginBadge({ origin }: { origin: Exclude<Origin, { kind: "event" }> }): VNode {
  if (origin.kind === "schedule") {
    return <span class="tag origin">{origin.title ? `Schedule: ${origin.title}` : "Schedule"}</span>;
  }
  if (origin.relay) {
    return (
      <span class="tag origin">
        Agent on {origin.relay}: {origin.title}
      </span>
    );
  }
  return (
    <a class="tag origin" href={conversationPath(origin.conversationId)}>
      Agent: {origin.title}
    </a>
  );
}
