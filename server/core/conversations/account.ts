// Tells a new agent what was said in a conversation, where its own history cannot be forked.
import type { Item } from "../../../shared/conversations/items.ts";
import { clipMiddle, oneLine } from "../../../shared/text/clip.ts";

const ACCOUNT_CHARACTERS = 30_000;
const MESSAGE_CHARACTERS = 6000;
const CALL_CHARACTERS = 200;

/** Enough items to fill an account. */
export const ACCOUNT_ITEMS = 1000;
/** Only a message with one of these statuses is part of the history. */
export const REACHED_AGENT = ["sent", "steered", "resent"];

const OPENING =
  "[Earlier in this conversation. This is a shortened record, given so that you can go on from it: do not do any of it again. Each line is one entry.]";
const CLOSING = "[End of the record.]";

/** Keeps the first entry, which is usually the task, and the latest that fit. Empty if nothing was said. */
export function accountOf(items: Item[], isCut = false): string {
  const [first, ...rest] = items.flatMap((item) => entryOf(item) ?? []);
  if (first === undefined) return "";
  let room = ACCOUNT_CHARACTERS - first.length;
  const from = rest.findLastIndex(({ length }) => {
    room -= length + 1;
    return room < 0;
  });
  const gap = from >= 0 || isCut ? ["[Entries are left out here.]"] : [];
  return [OPENING, first, ...gap, ...rest.slice(from + 1), CLOSING].join("\n");
}

function entryOf(item: Item): string | undefined {
  if (item.kind === "agent") return `Agent: ${quoted(item.text)}`;
  if (item.kind === "undo" || item.kind === "notice") return item.agentNote;
  if (item.kind === "tool")
    return `Agent's call (${item.tool.status}): ${quoted(oneLine(item.text, CALL_CHARACTERS))}`;
  if (item.kind !== "user" || !REACHED_AGENT.includes(item.status)) return undefined;
  const names = item.attachments?.map(({ name }) => `[Attached: ${name}]`) ?? [];
  const isOwners = !item.origin || (item.origin.kind === "schedule" && item.origin.byOwner);
  return `${isOwners ? "Owner" : "Automated message, not the owner's"}: ${quoted([item.text, ...names].join("\n"))}`;
}

/** As JSON, so that no text can pose as another entry. Claude would read the file that an `@` names. */
function quoted(text: string): string {
  return JSON.stringify(clipMiddle(text.trim(), MESSAGE_CHARACTERS)).replace(/(?<=\s)@/g, "\\u0040");
}
