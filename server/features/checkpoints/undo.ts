// "Undo to here". Call these in the conversation's order.
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item } from "../../../shared/conversations/items.ts";
import type { UndoPreview } from "../../../shared/features/checkpoints.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { count } from "../../../shared/text/count.ts";
import type { Prepared } from "./apply.ts";
import type { Context } from "./context.ts";
import { type Plan, planUndo } from "./plan.ts";
import { lastPosition, previewOf } from "./preview.ts";
import { recordSoFar } from "./recording.ts";
import type { UndoRequest } from "./routes.ts";
import { listed } from "./wording.ts";

export async function previewUndo(
  context: Context,
  conversationId: string,
  messageId: string,
): Promise<UndoPreview> {
  await recordSoFar(context, conversationId);
  const conversation = context.conversations.get(conversationId);
  const item = findTarget(context, conversationId, messageId);
  return previewOf(context, conversation, await planUndo(context, conversation, item, false));
}

export async function prepareUndo(
  context: Context,
  conversation: Conversation,
  request: UndoRequest,
): Promise<Prepared> {
  const { messageId, files = true, overwrite = false, keep = [], seen } = request;
  const item = findTarget(context, conversation.id, messageId);
  const history = request.history ?? (item.kind === "user" || item.rewinds === true);
  const isDiscard = item.kind === "undo" && item.isDiscard;
  if (!files && (!history || isDiscard))
    throw new Refusal("invalid_input", "With files: false, that would take back nothing. Leave it out.");
  if (seen !== undefined && seen !== lastPosition(context, conversation.id))
    throw new Refusal(
      "conflict",
      "More has happened here since you looked, so nothing was undone. Check the list again.",
    );

  const plan = files ? await planUndo(context, conversation, item, true) : undefined;
  if (plan && !history && plan.files.length === 0 && plan.unrecordedTurns > 0)
    throw new Refusal(
      "conflict",
      "Those turns have no checkpoint, so only the conversation can be taken back.",
    );
  const [kept, allowed] = [new Set(keep), new Set(Array.isArray(overwrite) ? overwrite : [])];
  const chosen = plan?.files.filter(({ shown }) => !kept.has(shown.path)) ?? [];
  const paths = chosen.flatMap(({ shown }) =>
    shown.conflict && overwrite !== true && !allowed.has(shown.path) ? shown.path : [],
  );
  if (paths.length > 0) {
    const cause = `Nothing was undone, as it could destroy work that is not those turns' own: ${listed(paths)}.`;
    throw new Refusal("conflict", `${cause} Choose which of these to take back.`, { paths });
  }
  const rewinds = history && !isDiscard;
  return {
    // Neither a discard nor its undoing is the work of any turn.
    kind: isDiscard ? "discard" : "undo",
    changes: chosen.map(({ change }) => change),
    rewinds_to: rewinds ? item.id : null,
    summary: [
      summaryOf(item, rewinds, plan && { ...plan, files: chosen }, keep),
      ...(plan?.warnings ?? []),
    ].join("\n"),
    prunes_after: plan?.steps[0]?.started_at,
  };
}

function findTarget(
  { conversations }: Context,
  conversationId: string,
  messageId: string,
): Item & { kind: "user" | "undo" } {
  const item = conversations.findInHistory(conversationId, messageId);
  if (item.kind === "user" || item.kind === "undo") return item;
  throw new Refusal("invalid_input", "messageId: expected the id of a message to the agent, or of an undo");
}

function summaryOf(item: Item, rewinds: boolean, plan: Plan | undefined, kept: string[]): string {
  const { harmed = [], whole = [] } = Object.groupBy(plan?.leftAlone ?? [], ({ harm }) =>
    harm ? "harmed" : "whole",
  );
  const left = plan ? [...kept, ...whole.map(({ path }) => path)] : [];
  const files = plan && (plan.files.length > 0 || !rewinds) && count(plan.files.length, "file");
  const what = [rewinds && "the conversation", files].filter(Boolean).join(" and ");
  const undone = item.kind === "undo" && (item.isDiscard ? "that" : "the undo");
  const target = undone || (rewinds ? "" : `“${oneLine(item.text, 60)}”`);
  return [
    target ? `Took ${what} back to before ${target}.` : `Took ${what} back to here.`,
    !plan && "The files stay as they were.",
    plan?.unrecordedTurns &&
      `What ${count(plan.unrecordedTurns, "turn")} with no full checkpoint did to files may stay.`,
    undone && rewinds && plan?.turns && `That takes back ${count(plan.turns, "later turn")}.`,
    harmed.length > 0 && `Not recorded, so not brought back: ${listed(harmed.map(({ path }) => path))}.`,
    left.length > 0 && `Left alone: ${listed(left)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
