// Shows what a terminal program has added to its history.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { limits } from "../../../shared/http/limits.ts";
import { clipMiddle } from "../../../shared/text/clip.ts";
import { presentCall } from "../../agents/worker/tool-calls.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { deriveId } from "../../platform/store/commands.ts";
import { describeCall, type Happening, readLine } from "./history-lines.ts";
import type { HookedAgent } from "./hooks/agents.ts";
import { unwrapPrompt } from "./unwrap.ts";

/** An agent writes its history a moment after the fact, and takes no longer than this. */
export const HISTORY_LAG_MS = 3000;
const MOST_BYTES = 8 * 1024 * 1024;
const MOST_HAPPENINGS = 3000;
const NEWLINE = 10;

export interface News {
  happenings: (Happening & { at: number })[];
  /** Where the next read begins. */
  byte: number;
  /** There was too much, and only the end was read. */
  hasGap: boolean;
}

/** The whole lines from `byte` on. */
export function readNews(agent: HookedAgent, history: string, byte: number): News {
  const size = statSync(history, { throwIfNoEntry: false })?.size ?? 0;
  if (size <= byte) return { happenings: [], byte: size, hasGap: false };
  const start = Math.max(byte, size - MOST_BYTES);
  const bytes = Buffer.alloc(size - start);
  const file = openSync(history, "r");
  try {
    readSync(file, bytes, { position: start });
  } finally {
    closeSync(file);
  }
  const end = bytes.lastIndexOf(NEWLINE) + 1;
  const all = bytes
    .toString("utf8", 0, end)
    .split("\n")
    .flatMap((line) => readLine(agent, line));
  const hasGap = start > byte || all.length > MOST_HAPPENINGS;
  return { happenings: all.slice(-MOST_HAPPENINGS), byte: start + end, hasGap };
}

export function firstPrompt({ happenings }: News): string | undefined {
  return happenings
    .map((each) => (each.type === "said" && each.kind === "user" ? unwrapPrompt(each.text) : ""))
    .find(Boolean);
}

/** An item's id comes from the agent's own, so a line that is read twice changes nothing. */
export function showNews(conversations: Conversations, id: string, { happenings, hasGap }: News): void {
  if (hasGap) conversations.notice(id, "info", "Earlier entries are not shown. The agent still has them.");
  for (const happening of happenings) {
    if (happening.type === "state" || happening.type === "hook_decided") continue;
    const itemId = deriveId(id, "terminal", happening.id);
    if (happening.type === "said") {
      const { kind } = happening;
      const whole = kind === "user" ? unwrapPrompt(happening.text) : happening.text.trim();
      const text = clipMiddle(whole, limits.promptBytes / 2).toWellFormed();
      if (text)
        conversations.putItem(id, itemId, kind === "user" ? { kind, text, status: "sent" } : { kind, text });
    } else if (happening.type === "call") {
      const tool = presentCall({ ...describeCall(happening.tool, happening.input), status: "running" });
      conversations.putItem(id, itemId, { kind: "tool", text: tool.title, tool });
    } else {
      const call = conversations.read.item(id, itemId);
      if (call?.kind !== "tool") continue;
      const { status, output, diff } = happening;
      const tool = presentCall({ ...call.tool, status, output: output?.toWellFormed() || undefined, diff });
      conversations.putItem(id, itemId, { kind: "tool", text: call.text, tool });
    }
  }
}
