import * as z from "zod";
import { worktreeSchema } from "../../../shared/conversations/commands.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { hasRun, runOnce } from "../../platform/store/commands.ts";
import type { Prepared } from "./apply.ts";
import type { Context } from "./context.ts";

const messageId = z.string().max(200);
const path = z.string().min(1).max(limits.pathCharacters);
const paths = z.array(path).max(limits.pathsPerUndo);
const line = z.int().min(0);

const undoSchema = z.object({
  id: commandId,
  messageId,
  files: z.boolean().optional(),
  history: z.boolean().optional(),
  /** Every file that needs a yes, or these. */
  overwrite: z.union([z.boolean(), paths]).optional(),
  /** Files to leave as they are. */
  keep: paths.optional(),
  /** Also leave those that need a yes and were given none. */
  keepDoubtful: z.boolean().optional(),
  /** From the preview. */
  seen: z.int().optional(),
});
export type UndoRequest = z.infer<typeof undoSchema>;

const discardSchema = z
  .object({
    id: commandId,
    path,
    oldPath: path.optional(),
    hunk: z.object({ oldStart: line, oldLines: line, newStart: line, newLines: line }).optional(),
    /** From the diff. */
    version: z.string().max(200).optional(),
  })
  .refine(({ hunk, version }) => !hunk || version, "a hunk needs the version of its diff");
export type DiscardRequest = z.infer<typeof discardSchema>;

const forkSchema = z.object({
  id: commandId,
  messageId: messageId.optional(),
  provider: z.string().max(200).optional(),
  worktree: worktreeSchema,
});
export type ForkRequest = z.infer<typeof forkSchema>;

export function checkpointRoutes(context: Context) {
  const { store, conversations, inOrder } = context;

  function checkResting(id: string): void {
    if (conversations.read.isStopping(id))
      throw new Refusal("conflict", "The agent is still stopping. Try again in a few seconds.");
    if (conversations.read.isBusy(id))
      throw new Refusal("conflict", "The agent is at work. Wait for its turn to end, or stop it.");
    if (context.isSettingUp(id))
      throw new Refusal("conflict", "Its worktree is still being set up. Wait for that to end, or stop it.");
    if (conversations.get(id).lent)
      throw new Refusal("conflict", "This conversation is open in a terminal. Close it there first.");
  }

  /** Joins the conversation's order at once, so that a message which arrives next waits for it. */
  function takeBack(
    id: string,
    body: { id: string },
    prepare: (conversation: Conversation) => Promise<Prepared>,
  ): Promise<{ id: string; text?: string }> {
    const command = { id: body.id, conversationId: id, content: ["take back", body] };
    if (!hasRun(store, body.id)) checkResting(id);
    return inOrder(id, async () => {
      const { carryOutOnce } = await import("./apply.ts");
      const { withoutRecording } = await import("./recording.ts");
      await withoutRecording(context, id, () =>
        carryOutOnce(context, command, () => prepare(conversations.get(id))),
      );
      const text = conversations.read.item(id, body.id)?.text;
      if (context.table.hasFailed(id, body.id)) throw new Refusal("conflict", text ?? "It was not finished.");
      return { id: body.id, text };
    });
  }

  return createRoutes("Undo and fork")
    .get(
      "/api/conversations/:id/undo",
      ({ params, query }) => {
        checkResting(params.id);
        return inOrder(params.id, async () =>
          (await import("./undo.ts")).previewUndo(context, params.id, query.messageId),
        );
      },
      {
        access: "owner",
        query: z.object({ messageId }),
        summary: "`{files, leftAlone, commits, others, seen, …}`: what [that undo](undo.md) would do.",
      },
    )
    .post(
      "/api/conversations/:id/undo",
      ({ params, body }) =>
        takeBack(params.id, body, async (conversation) =>
          (await import("./undo.ts")).prepareUndo(context, conversation, body),
        ),
      {
        access: "owner",
        body: undoSchema,
        summary:
          "Goes back to just before a message, an undo or a discard, and returns `{id, text}`. 409 during a turn, or with `error.paths` if someone else has changed those files.",
      },
    )
    .post(
      "/api/conversations/:id/discard",
      ({ params, body }) =>
        takeBack(params.id, body, async (conversation) =>
          (await import("./discard.ts")).prepareDiscard(context, conversation, body),
        ),
      {
        access: "owner",
        body: discardSchema,
        summary:
          "Makes a file, or one hunk of it, what the last commit holds, and returns `{id, text}`. `hunk` is a `range` from its diff.",
      },
    )
    .post(
      "/api/conversations/:id/fork",
      ({ params, body }) =>
        inOrder(params.id, async () => {
          const { prepareFork } = await import("./fork.ts");
          const fork = hasRun(store, body.id)
            ? undefined
            : await prepareFork(context, conversations.get(params.id), body);
          return runOnce(
            store,
            { id: body.id, conversationId: body.id, content: ["fork", params.id, body] },
            () => {
              const message = fork?.();
              return { ...conversations.get(body.id), message };
            },
          );
        }),
      {
        access: "owner",
        body: forkSchema,
        summary:
          "Makes a conversation, whose id is `id`, that knows all before that message, or everything. Returns it, with that message as `message`.",
      },
    );
}
