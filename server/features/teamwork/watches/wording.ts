// News as its watcher reads it. No field can end its line or its quotes, so none can pass for the owner's words.
import { oneLine } from "../../../../shared/text/clip.ts";
import type { Notice } from "./evaluate.ts";
import { type PendingNotice, ranks } from "./pending-notices.ts";

const MARK = "[relay event]";
const FIELD_CHARACTERS = 300;
const ANSWER_CHARACTERS = 4000;
/** With the header and the count of what is left out, that makes forty. */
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

/** What is urgent and finds no room is left for the next message. The rest is counted, and gives way oldest first. */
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
