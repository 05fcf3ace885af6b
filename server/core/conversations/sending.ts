// Sending a message, and taking it back. All of it runs inside the caller's transaction.

import { existsSync } from "node:fs";
import type { NewMessage } from "../../../shared/conversations/commands.ts";
import { RESENDABLE } from "../../../shared/conversations/items.ts";
import { commandNameOf } from "../../../shared/conversations/message.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { startOf } from "../../../shared/text/clip.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { Context } from "./context.ts";
import { ATTACHED } from "./conversation-table.ts";
import { checkAttachments, checkSettings } from "./provider-limits.ts";
import { LONG_PROMPT_CHARACTERS, type Prompt } from "./queue.ts";
import { passesHold, releaseQueue } from "./queue-hold.ts";
import { mustFind } from "./summary.ts";
import { discard } from "./turn-end.ts";

const AUTOMATIC_TITLE_CHARACTERS = 60;

/** Queues a message from the owner. */
export function send(context: Context, conversationId: string, message: NewMessage): void {
  const {
    id,
    text,
    delivery = "queue",
    attachments = [],
    shownMode: ceiling,
    passesHold: isMeantToPass,
    resends,
    ...settings
  } = message;
  const row = mustFind(context, conversationId);
  if (resends) markResent(context, conversationId, resends);
  const files =
    attachments.length > 0 ? context.hooks.attach.run(conversationId, attachments).flat() : undefined;
  // A failure made this hold, not the owner. A sender that does not know of it expects first in, first out.
  const keepsOrder = row.queue_hold === "failed" && !isMeantToPass;
  if (keepsOrder) releaseQueue(context, conversationId);
  const passes = keepsOrder ? undefined : passesHold(row);
  enqueue(context, conversationId, { id, text, delivery, settings, files, ceiling, passesHold: passes });
  // A new message lets the queue go on past a card that outlived its turn, and past a usage limit.
  context.table.update(conversationId, { waits_for_card: 0, paused_until: null, unread: 0 });
  if (row.queue_hold === "folder_missing" && existsSync(row.cwd)) releaseQueue(context, conversationId);
  context.hooks.ownerMessage.run(conversationId, text);
}

function markResent(context: Context, conversationId: string, messageId: string): void {
  const { queue, turns } = context;
  const earlier = queue.find(messageId);
  const hasFailed = earlier?.state === "sent" && turns.find(messageId)?.outcome === "failed";
  if (earlier?.conversationId !== conversationId || !(hasFailed || RESENDABLE.includes(earlier.state)))
    throw new Refusal("conflict", "That message has been sent again already, or the agent has it.");
  // One that has been undone stays out of the transcript.
  if (context.transcript.find(conversationId, messageId)) queue.setState(earlier, "resent");
  // The relay would otherwise go on with the same work once a usage limit lifts.
  const continuation = queue.find(deriveId(messageId, "limit"));
  if (continuation?.state === "queued") discard(context, continuation, "cancelled");
}

/** Queues a message, whether the owner's, an agent's or a schedule's. It brings an archived conversation back. */
export function enqueue(
  context: Context,
  conversationId: string,
  prompt: Omit<Prompt, "conversationId">,
): void {
  const { table, queue } = context;
  const row = mustFind(context, conversationId);
  if (row.provider === ATTACHED) {
    throw new Refusal(
      "conflict",
      "This agent was started elsewhere, so it cannot be prompted here. Write to it there.",
    );
  }
  if (queue.count(row.id, "queued") >= limits.queuedPrompts) {
    throw new Refusal(
      "conflict",
      `${limits.queuedPrompts} messages are waiting. Cancel some, or wait for the agent.`,
    );
  }
  checkSettings(context, row, prompt.settings);
  checkAttachments(context, row, prompt.files);
  const title = row.titled ? "" : titleFrom(prompt.text);
  if (title) table.update(row.id, { title, titled: 1 });
  table.update(row.id, { archived: 0 });
  if (row.archived) context.hooks.unarchived.run(row.id);
  table.markActive(row.id);
  // A slash command is never steered into a turn, because the agent would read it there as plain text.
  const isCommand = !prompt.origin && commandNameOf(prompt.text) !== undefined;
  const steers = prompt.delivery === "steer" && !isCommand && context.turns.running(row.id) !== undefined;
  queue.add({ ...prompt, conversationId: row.id, delivery: steers ? "steer" : "queue" });
  // Storing a long message and handing it to the agent each wait for the disk.
  context.changed(row.id, prompt.text.length > LONG_PROMPT_CHARACTERS ? "after_other_requests" : undefined);
}

/** False if the worker holds the message, and has yet to say whether the agent got it first. */
export function cancel(context: Context, conversationId: string, messageId: string): boolean {
  const prompt = context.queue.find(messageId);
  if (prompt?.conversationId !== conversationId)
    throw new Refusal("not_found", "There is no such message here.");
  if (prompt.state === "cancelled") return true;
  if (prompt.state === "steering") {
    if (prompt.withdrawn) return false;
    context.queue.amend({ ...prompt, withdrawn: true });
    context.supervisor.send(conversationId, { type: "withdraw", promptId: prompt.id });
    return false;
  }
  if (prompt.state !== "queued")
    throw new Refusal(
      "conflict",
      "It was too late to cancel that message: it is no longer waiting. Stop ends its turn.",
    );
  discard(context, prompt, "cancelled");
  context.changed(conversationId);
  return true;
}

function titleFrom(prompt: string): string {
  const line = startOf(prompt.trimStart(), limits.titleCharacters).split("\n", 1)[0] ?? "";
  const characters = [...line.replace(/\s+/g, " ").trim()];
  if (characters.length <= AUTOMATIC_TITLE_CHARACTERS) return characters.join("");
  const cut = characters.slice(0, AUTOMATIC_TITLE_CHARACTERS).join("");
  return `${cut.replace(/ \S*$/, "")}…`;
}
