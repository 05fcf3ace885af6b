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
import { recordSoFar, worksInBackground } from "./recording.ts";
import type { UndoRequest } from "./routes.ts";
import { warningsFor } from "./warnings.ts";
import { listed } from "./wording.ts";

/** A plan with only the files that the owner chose. `kept` has the paths of the others. */
type Chosen = Plan & { kept: string[] };

export async function previewUndo(
  context: Context,
  conversationId: string,
  messageId: string,
): Promise<UndoPreview> {
  await recordSoFar(context, conversationId);
  const conversation = context.conversations.get(conversationId);
  const item = findTarget(context, conversationId, messageId);
  return previewOf(context, conversation, item, await planUndo(context, conversation, item, false));
}

export async function prepareUndo(
  context: Context,
  conversation: Conversation,
  request: UndoRequest,
): Promise<Prepared> {
  const { messageId, files = true, seen } = request;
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

  const rewinds = history && !isDiscard;
  const planChosen = async (): Promise<Chosen> =>
    choose(await planUndo(context, conversation, item, true), request, history);
  let plan = files ? await planChosen() : undefined;
  // Going back ends the agent's tasks. They must not write over the undo, but a refusal above leaves them running.
  if (plan && rewinds && worksInBackground(context, conversation.id)) {
    await context.endAgent(conversation.id);
    plan = await planChosen();
  }
  const warnings = plan ? await warningsFor(context.blobs, conversation.cwd, item, plan) : [];
  return {
    // Neither a discard nor its undoing is the work of any turn.
    kind: isDiscard ? "discard" : "undo",
    changes: plan?.files.map(({ change }) => change) ?? [],
    rewinds_to: rewinds ? item.id : null,
    summary: [summaryOf(item, rewinds, plan), ...warnings].join("\n"),
    prunes_after: plan?.steps[0]?.started_at,
  };
}

/** Refuses if a file needs a yes that it was not given. */
function choose(plan: Plan, { overwrite, keep = [], keepDoubtful }: UndoRequest, history: boolean): Chosen {
  if (!history && plan.files.length === 0 && plan.unrecordedTurns > 0)
    throw new Refusal(
      "conflict",
      "Those turns have no checkpoint, so only the conversation can be taken back.",
    );
  const [kept, allowed] = [new Set(keep), new Set(Array.isArray(overwrite) ? overwrite : [])];
  const paths = plan.files.flatMap(({ shown: { path, conflict } }) =>
    conflict && overwrite !== true && !allowed.has(path) && !kept.has(path) ? path : [],
  );
  if (paths.length > 0 && !keepDoubtful) {
    const cause = `Nothing was undone, as it could destroy work that is not those turns' own: ${listed(paths)}.`;
    throw new Refusal("conflict", `${cause} Choose which of these to take back.`, { paths });
  }
  for (const path of paths) kept.add(path);
  return { ...plan, files: plan.files.filter(({ shown }) => !kept.has(shown.path)), kept: [...kept] };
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

function summaryOf(item: Item, rewinds: boolean, plan: Chosen | undefined): string {
  const { harmed = [], whole = [] } = Object.groupBy(plan?.leftAlone ?? [], ({ harm }) =>
    harm ? "harmed" : "whole",
  );
  const left = plan ? [...plan.kept, ...whole.map(({ path }) => path)] : [];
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
