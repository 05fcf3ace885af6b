// Keeping queued prompts back until the owner lets them go on. All of it runs inside the caller's transaction.
import type { QueueHold } from "../../../shared/conversations/conversations.ts";
import type { Context } from "./context.ts";
import type { ConversationRow } from "./conversation-table.ts";
import type { Prompt, Queue } from "./queue.ts";

/** Holds all that is queued now. With nothing queued, there is no hold. */
export function holdQueue(
  { queue, table, changed }: Context,
  conversationId: string,
  reason: QueueHold,
): void {
  const waiting = notYetTaken(queue, conversationId);
  if (waiting.length === 0) return;
  for (const prompt of waiting) if (prompt.passesHold) queue.amend({ ...prompt, passesHold: undefined });
  if (table.find(conversationId)?.queue_hold !== "restored")
    table.update(conversationId, { queue_hold: reason });
  changed(conversationId);
}

export function releaseQueue({ table, changed }: Context, conversationId: string): void {
  table.update(conversationId, { queue_hold: null });
  changed(conversationId);
}

/** Ends a hold once the last prompt that it kept back has been cancelled. A hold after a restore stays, for later prompts too. */
export function releaseIfEmpty(context: Context, row: ConversationRow): void {
  if (
    row.queue_hold !== "restored" &&
    notYetTaken(context.queue, row.id).every(({ passesHold }) => passesHold)
  )
    releaseQueue(context, row.id);
}

/** A steer that waits in the worker shows as queued, and comes back if its turn ends first. */
function notYetTaken(queue: Queue, conversationId: string): Prompt[] {
  return [...queue.waiting(conversationId), ...queue.inState(conversationId, "steering")];
}

/**
 * A message that the owner writes during a hold runs ahead of the held ones, since it may countermand them. When the
 * folder is missing nothing can run, so the message keeps its place.
 */
export function passesHold({ queue_hold }: ConversationRow): true | undefined {
  return (queue_hold !== null && queue_hold !== "folder_missing") || undefined;
}
