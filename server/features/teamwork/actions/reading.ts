import * as z from "zod";
import type { Item } from "../../../../shared/conversations/items.ts";
import { endOf } from "../../../../shared/text/clip.ts";
import { count } from "../../../../shared/text/count.ts";
import { maskSecrets } from "../../../platform/config/mask-secrets.ts";
import { query } from "../action.ts";
import { Failure } from "../failure.ts";
import { maskAndClip } from "../masking.ts";
import { describeSession, findSession, pendingQuestions, stateOf } from "../sessions.ts";
import { clamped, flag, id, oneOf, text } from "./fields.ts";

const TAIL_CHARACTERS = 32_000;
/** With less room than this, an older message is left for the next page. */
const SHORTEST_CLIP = 200;

export const listSessions = query({
  input: z.object({
    scope: oneOf(["active", "recent", "all"]).optional(),
    query: text(200).describe("Part of a title").optional(),
    limit: clamped(1, 100).optional(),
    cursor: id.optional(),
  }),
  level: "read",
  run(deps, { scope = "recent", query = "", limit = 20, cursor }, { peer, sender }) {
    const before = Number(cursor ?? Number.MAX_SAFE_INTEGER);
    if (!Number.isInteger(before))
      throw new Failure("INVALID_INPUT", "cursor: expected a nextCursor from an earlier page.");
    const loosely = (text: string): string => text.normalize("NFKC").toLowerCase();
    const found = deps.conversations.read
      .records()
      .filter((row) => row.activityAt < before && loosely(row.title).includes(loosely(query)))
      .filter((row) => scope === "all" || !row.archived)
      .filter((row) => scope !== "active" || stateOf(deps, row.id) !== "idle");
    const page = found.slice(0, limit);
    return {
      summary: `${page.length} of ${count(found.length, "session")}, latest activity first.`,
      sessions: page.map((row) => ({
        ...describeSession(deps, deps.conversations.get(row.id)),
        self: (!peer && row.id === sender.conversationId) || undefined,
      })),
      nextCursor: found.length > limit ? String(page.at(-1)?.activityAt) : undefined,
    };
  },
});

export const readSession = query({
  input: z.object({
    session: id,
    last: clamped(1, 50).optional(),
    before: id.describe("An olderCursor").optional(),
    include_activity: flag.optional(),
    max_chars: clamped(500, 50_000).optional(),
  }),
  level: "read",
  run(deps, { session, last = 10, before, include_activity, max_chars = 12_000 }) {
    const row = findSession(deps, session);
    const activity: Item["kind"][] = include_activity ? ["tool", "task", "notice"] : [];
    const kinds: Item["kind"][] = ["user", "agent", ...activity];
    const { items, hasOlder } = deps.conversations.read.page(row.id, last, { before, kinds });
    const messages = newestWithin(items, max_chars);
    return {
      summary: `${count(messages.length, "message")}, oldest first.`,
      session: describeSession(deps, row),
      messages,
      inFlight: row.turn && { message_id: row.turn.id },
      pendingQuestions: pendingQuestions(deps, row.id),
      olderCursor: hasOlder || messages.length < items.length ? messages[0]?.id : undefined,
    };
  },
});

interface Message {
  id: string;
  role: string;
  time: string;
  text: string;
  status?: string;
  from?: string;
}

function newestWithin(items: Item[], budget: number): Message[] {
  const messages: Message[] = [];
  let left = budget;
  for (const item of items.toReversed()) {
    if (left < Math.min(SHORTEST_CLIP, item.text.length)) break;
    const message = messageOf(item);
    message.text = maskAndClip(message.text, Math.max(left, SHORTEST_CLIP));
    left -= message.text.length;
    messages.unshift(message);
  }
  return messages;
}

function messageOf(item: Item): Message {
  const message = {
    id: item.id,
    role: item.kind === "agent" ? "assistant" : item.kind,
    time: item.createdAt,
    text: item.text,
  };
  if (item.kind === "tool") return { ...message, text: maskSecrets(item.text), status: item.tool.status };
  if (item.kind === "task") return { ...message, text: maskSecrets(item.text), status: item.task.status };
  if (item.kind !== "user") return message;
  return {
    ...message,
    from: item.origin?.kind ?? "owner",
    status: item.status === "sent" ? undefined : item.status,
  };
}

export const readTaskOutput = query({
  input: z.object({ session: id, task_id: text(500), lines: clamped(1, 500).optional() }),
  level: "read",
  run(deps, { session, task_id, lines = 200 }) {
    const item = deps.conversations.read.item(findSession(deps, session).id, task_id);
    if (item?.kind !== "task") {
      throw new Failure(
        "NOT_FOUND",
        "That session has no such task. read_session with include_activity lists them.",
      );
    }
    const { status, output = "" } = item.task;
    const lastLines = maskSecrets(output).trimEnd().split("\n").slice(-lines);
    const tail = endOf(lastLines.join("\n"), TAIL_CHARACTERS);
    const quietMinutes = Math.floor((Date.now() - Date.parse(item.updatedAt ?? item.createdAt)) / 60_000);
    return {
      summary: tail
        ? `The task is ${status}.`
        : `The task is ${status}, and its agent has reported no output.`,
      status,
      tail,
      exitCode: lastNumber(tail, /exit(?:ed with)? (?:code|status):? (\d+)/gi),
      quietMinutes: status === "running" ? quietMinutes : undefined,
      tests: testCounts(tail),
    };
  },
});

/** Reads the counts from the summary that Bun, Jest, Vitest, pytest or Cargo prints. */
function testCounts(output: string): object | undefined {
  const passed = lastNumber(output, /\b(\d{1,9}) pass(?:ed|ing)?\b/g);
  const failed = lastNumber(output, /\b(\d{1,9}) fail(?:ed|ing)?\b/g);
  return passed === undefined && failed === undefined ? undefined : { passed, failed };
}

function lastNumber(output: string, pattern: RegExp): number | undefined {
  const digits = [...output.matchAll(pattern)].at(-1)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
