import type { VNode } from "preact";
import { readEventLines } from "./event-lines.ts";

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
