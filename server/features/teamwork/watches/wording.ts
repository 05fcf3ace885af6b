// The text of an event message. Each field is a single-line JSON string, so that an agent's words cannot start a new
// line and pose as the owner's.
import { oneLine } from "../../../../shared/text/clip.ts";
import type { Notice } from "./evaluate.ts";
import { type PendingNotice, ranks } from "./pending-notices.ts";

const MARK = "[relay event]";
const FIELD_CHARACTERS = 300;
const ANSWER_CHARACTERS = 4000;
/** The header and the count of omitted events bring a message to 40 lines. */
const MOST_LINES = 38;

export function lineOf(
  { type, session, title, fields, text }: Notice,
  relay: string,
  replayed = false,
): string {
  const values = Object.entries({ ...fields, relay, session, title, preview: text }).flatMap(
    ([name, value]) => {
      const most = name === "answer" ? ANSWER_CHARACTERS : FIELD_CHARACTERS;
      return value ? `${name}=${JSON.stringify(oneLine(value, most))}` : [];
    },
  );
  return [MARK, type, ...(replayed ? ["replayed"] : []), ...values].join(" ");
}

/**
 * Builds one message. Urgent notices that do not fit stay pending for the next. Normal ones that do not fit
 * are dropped, oldest first, and counted.
 */
export function compose(ready: PendingNotice[]): { text: string; sent: PendingNotice[] } {
  const important = ready.filter(({ rank }) => rank !== ranks.normal);
  const normal = ready.filter(({ rank }) => rank === ranks.normal);
  const first = important.slice(0, MOST_LINES);
  const leftOut = Math.max(0, first.length + normal.length - MOST_LINES);
  const lines = [...first, ...normal.slice(leftOut)]
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ line }) => line);
  if (leftOut > 0)
    lines.push(`${MARK} ${leftOut} earlier events are left out. list_sessions shows how things stand.`);
  return { text: lines.join("\n"), sent: [...first, ...normal] };
}
