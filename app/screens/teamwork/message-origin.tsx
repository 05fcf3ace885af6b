import type { VNode } from "preact";
import type { Origin } from "../../../shared/conversations/message.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { readEventLines } from "./event-lines.ts";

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

/** What woke an agent, a line for each event. */
export function EventRows({ text, note }: { text: string; note?: string }): VNode {
  return (
    <ul class="events" aria-label="Events">
      {readEventLines(text).map(({ headline, detail }, index) => (
        <li key={index} dir="auto">
          <b>{headline}</b> <span>{detail}</span>
        </li>
      ))}
      {note && <li>{note}</li>}
    </ul>
  );
}
