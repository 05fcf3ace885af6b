import type { VNode } from "preact";
import type { Origin } from "../../../shared/conversations/message.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { useRelay } from "../../relay/relay.ts";
import { schedulePath } from "../schedules/paths.ts";
import { readEventLines } from "./event-lines.ts";

/** Says who wrote a prompt that the owner did not. */
export function OriginBadge({ origin }: { origin: Exclude<Origin, { kind: "event" }> }): VNode {
  const relay = useRelay();
  if (origin.kind === "schedule") {
    return (
      <a class="tag origin" href={relay.link(schedulePath(origin.scheduleId))}>
        {origin.title ? `Schedule: ${origin.title}` : "Schedule"}
      </a>
    );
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
