import { existsSync } from "node:fs";
import * as z from "zod";
import {
  conversationChangesSchema,
  newConversationSchema,
  newMessageSchema,
  plannedConversationSchema,
  stopRequestSchema,
} from "../../../shared/conversations/commands.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { listFolders } from "../../platform/files/folders.ts";
import { pageSize } from "../../platform/http/input.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { runOnce } from "../../platform/store/commands.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import type { Context } from "./context.ts";
import { giveHeadStart } from "./head-start.ts";
import { chooseMode, recordChoice } from "./late-commands.ts";
import { listingRoutes } from "./listing.ts";
import { change, create, remove } from "./managing.ts";
import { releaseQueue } from "./queue-hold.ts";
import { searchRoutes } from "./search/routes.ts";
import { cancel, send } from "./sending.ts";
import { stop, stopTask } from "./stopping.ts";
import { mustFind, providerLabel, summarize } from "./summary.ts";

const CANCEL_TIMEOUT_MS = 5000;

export function conversationRoutes(context: Context) {
  const { store, table, transcript } = context;
  const read = (id: string): Conversation => summarize(context, mustFind(context, id));

  /** Only the owner's choices come this way. A guarded conversation has no use for most modes. */
  function rememberMode(id: string, mode: Mode | undefined): void {
    if (!mode) return;
    const { cwd, guarded } = mustFind(context, id);
    if (!guarded) context.projects.rememberMode(cwd, mode);
  }

  return createRoutes("Conversations")
    .post(
      "/api/conversations",
      ({ body }) =>
        runOnce(store, { id: body.id, conversationId: body.id, content: ["create", body] }, () => {
          create(context, body);
          rememberMode(body.id, body.mode);
          return read(body.id);
        }),
      {
        access: "owner",
        body: newConversationSchema,
        summary: "Makes a conversation, whose id is `id`, and returns it.",
      },
    )
    .get("/api/conversations/:id", ({ params }) => read(params.id), {
      access: "owner",
      summary: "`{id, title, provider, cwd, mode, state, openCards, turn?, …}`.",
    })
    .patch(
      "/api/conversations/:id",
      ({ params, body: { id, seen, ...changes }, caller }) => {
        const apply = (): null => {
          if (changes.mode) chooseMode(context, params.id, changes.mode, { ...caller, seen });
          change(context, params.id, changes, caller);
          rememberMode(params.id, changes.mode);
          return null;
        };
        if (id) runOnce(store, { id, conversationId: params.id, content: ["change", changes] }, apply);
        else store.commit(apply);
        return { ...read(params.id), cursor: context.events.latest() };
      },
      {
        access: "owner",
        body: conversationChangesSchema,
        summary:
          "Changes a conversation, and returns it with the `cursor` of the latest event. Any other field is refused, and so is a new `loop` or `cwd` during a turn.",
      },
    )
    .delete(
      "/api/conversations/:id",
      ({ params }) => {
        store.commit(() => remove(context, params.id));
        return { ok: true };
      },
      { access: "owner", summary: "Ends its agent and removes it, with its cards." },
    )
    .post(
      "/api/conversations/:id/messages",
      ({ params, body, caller }) => {
        if (body.text.trim() === "" && !body.attachments?.length) {
          throw new Refusal("invalid_input", "text: a message needs some text, or an attachment");
        }
        if (Buffer.byteLength(body.text) > limits.promptBytes) {
          const remedy = "Save the text in a file and give the agent its path.";
          throw new Refusal(
            "too_large",
            `A message may be ${limits.promptBytes} bytes (1 MiB) at most. ${remedy}`,
          );
        }
        return runOnce(store, { id: body.id, conversationId: params.id, content: ["send", body] }, () => {
          send(context, params.id, body);
          rememberMode(params.id, body.mode);
          recordChoice(context, params.id, "work", caller);
          return { id: body.id, status: "queued" };
        });
      },
      {
        access: "owner",
        body: newMessageSchema,
        summary: "Sends a message. Returns `{id, status}` as soon as it is stored.",
      },
    )
    .post(
      "/api/conversations/:id/head-start",
      ({ params, body }) => ({
        started: store.commit(() => giveHeadStart(context, params.id, body.planned)),
      }),
      {
        access: "owner",
        params: z.object({ id: commandId }),
        body: z.object({ planned: plannedConversationSchema.optional() }),
        summary:
          "`{started}`: [starts the agent](starting.md#the-agent-starts-while-you-type) ahead of a message. `planned` describes a conversation that will be made with this id.",
      },
    )
    .delete(
      "/api/conversations/:id/messages/:messageId",
      async ({ params }) => {
        const timeout = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
        while (!store.commit(() => cancel(context, params.id, params.messageId))) {
          if (timeout.aborted)
            throw new Refusal(
              "conflict",
              "The agent may be getting that message just now. If it stays, use Stop.",
            );
          await nextBatch(
            context.events,
            () => context.queue.find(params.messageId)?.state !== "steering",
            timeout,
          );
        }
        return { ok: true };
      },
      { access: "owner", summary: "Cancels a message. 409 once the agent has it." },
    )
    .get(
      "/api/conversations/:id/items",
      ({ params, query }) =>
        transcript.page(mustFind(context, params.id).id, query.limit ?? 50, { before: query.before }),
      {
        access: "owner",
        query: z.object({ limit: pageSize(limits.itemsPerPage), before: z.string().optional() }),
        summary:
          "`{items, hasOlder}`: the newest 50 or `limit` items, oldest first, or fewer if they pass 4 MB. `before` is an item's id.",
      },
    )
    .get("/api/conversations/:id/facts", ({ params }) => table.facts(mustFind(context, params.id).id), {
      access: "owner",
      summary: "What the agent has reported: models, commands, to-dos, context and cost.",
    })
    .post(
      "/api/conversations/:id/stop",
      ({ params, body, caller }) =>
        runOnce(store, { id: body.id, conversationId: params.id, content: ["stop", body] }, () => ({
          stopping: stop(context, params.id, body, caller),
        })),
      {
        access: "owner",
        body: stopRequestSchema,
        summary: "Stops the turn, and returns `{stopping}` at once. With `turnId`, only that turn.",
      },
    )
    .post(
      "/api/conversations/:id/tasks/:itemId/stop",
      ({ params }) => ({ stopping: store.commit(() => stopTask(context, params.id, params.itemId)) }),
      {
        access: "owner",
        summary:
          "Stops one [background task](jobs.md#an-agents-background-commands), and returns `{stopping}` at once.",
      },
    )
    .post(
      "/api/conversations/:id/resume",
      ({ params, body, caller }) =>
        runOnce(store, { id: body.id, conversationId: params.id, content: ["resume"] }, () => {
          releaseQueue(context, mustFind(context, params.id).id);
          recordChoice(context, params.id, "work", caller);
          return { ok: true };
        }),
      { access: "owner", body: z.object({ id: commandId }), summary: "Lets a held queue go on." },
    )
    .get(
      "/api/usage",
      () => ({
        providers: context.providerFacts.usage((provider) => providerLabel(context, { provider })),
      }),
      { access: "owner", summary: "`{providers}`: plan windows, costs and pauses, as last reported." },
    )
    .get("/api/folders", ({ query }) => listFolders(query.path), {
      access: "owner",
      query: z.object({ path: z.string().max(limits.pathCharacters).optional() }),
      summary:
        "`{path, parent?, home, folders}`: the folders inside `path`, or inside the user's home folder.",
    })
    .get(
      "/api/folders/recent",
      () => ({ folders: table.recentFolders(context.home.scratch).filter((folder) => existsSync(folder)) }),
      { access: "owner", summary: "`{folders}`: those that conversations used last." },
    )
    .use(listingRoutes(context))
    .use(searchRoutes(context));
}
