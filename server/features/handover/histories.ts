// Continues in Beckon a conversation that was started in an agent's own terminal program.

import { isAbsolute } from "node:path";
import * as z from "zod";
import type { History } from "../../../shared/features/handover.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import type { HistoryEntry } from "../../agents/providers/archive.ts";
import type { Archives } from "../../agents/supervisor/archives.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { Store } from "../../platform/store/store.ts";
import { unwrapPrompt } from "./unwrap.ts";

export const TITLE_CHARACTERS = 80;
const MOST_ENTRIES = 2000;

const path = z.string().max(limits.pathCharacters);
/** It becomes an argument of the agent's terminal program, so it must not read as a flag. */
const sessionIdSchema = z
  .string()
  .regex(/^\w[\w.:/-]{0,199}$/, "expected a sessionId from the list of histories");

export function historyRoutes(store: Store, conversations: Conversations, archives: Archives) {
  /** Keyed by session id alone, because Claude and Claude API keep their histories in the same place. */
  function conversationsBySession(): Map<string, string> {
    return new Map(
      conversations.read.records().flatMap(({ id, sessionId }) => (sessionId ? [[sessionId, id]] : [])),
    );
  }

  return createRoutes("Hand-over")
    .get(
      "/api/providers/:id/histories",
      async ({ params, query }) => {
        const found = await archives.list(params.id, query.cwd && resolveFolder(query.cwd));
        const known = conversationsBySession();
        const histories = found
          .filter(({ cwd }) => isAbsolute(cwd))
          .map((history) => ({ ...tidy(history), conversationId: known.get(history.sessionId) }))
          .sort((a, b) => (b.updatedAt ?? "").localeCompare(a.updatedAt ?? ""));
        return { histories };
      },
      {
        access: "owner",
        query: z.object({ cwd: path.optional() }),
        summary: "`{histories: [{sessionId, cwd, title?, updatedAt?, conversationId?}]}`, latest first.",
      },
    )
    .post(
      "/api/providers/:id/histories",
      async ({ params: { id: provider }, body: { id, sessionId, title, ...body } }) => {
        const existing = (): string | undefined => conversationsBySession().get(sessionId);
        const earlier = existing();
        if (earlier) return conversations.get(earlier);

        const cwd = resolveFolder(body.cwd);
        const entries = await archives.read(provider, cwd, sessionId);
        if (entries.length === 0) {
          throw new Refusal(
            "not_found",
            `That history is empty, or is not of ${cwd}. Choose another from the list.`,
          );
        }
        const createdMeanwhile = existing();
        if (createdMeanwhile) return conversations.get(createdMeanwhile);
        const opening = unwrapped(entries).find(({ kind }) => kind === "user")?.text ?? "";
        store.commit(() => {
          conversations.create({
            id,
            provider,
            cwd,
            sessionId,
            title: unwrapPrompt(title ?? "") || oneLine(opening, TITLE_CHARACTERS),
          });
          showEntries(conversations, id, entries);
          conversations.notice(id, "info", "Continued from the agent's own history.");
        });
        return conversations.get(id);
      },
      {
        access: "owner",
        body: z.object({
          id: commandId,
          sessionId: sessionIdSchema,
          cwd: path,
          title: z.string().trim().max(limits.titleCharacters).optional(),
        }),
        summary:
          "Returns a conversation that goes on from this history: a new one, or the one that has it already.",
      },
    );
}

/** Adds the latest entries of an agent's history to a transcript. Call it inside a transaction. */
export function showEntries(
  conversations: Conversations,
  conversationId: string,
  entries: HistoryEntry[],
): void {
  const omitted = entries.length - MOST_ENTRIES;
  if (omitted > 0) {
    conversations.notice(
      conversationId,
      "info",
      `${omitted} earlier entries are not shown. The agent still has them.`,
    );
  }
  for (const entry of unwrapped(entries.slice(-MOST_ENTRIES))) {
    const content = entry.kind === "user" ? { ...entry, status: "sent" as const } : entry;
    conversations.addItem(conversationId, content);
  }
}

function unwrapped(entries: HistoryEntry[]): HistoryEntry[] {
  return entries
    .map((entry) => (entry.kind === "user" ? { ...entry, text: unwrapPrompt(entry.text) } : entry))
    .filter(({ text }) => text !== "");
}

function tidy({ sessionId, cwd, title, updatedAt }: History): History {
  const time = Date.parse(updatedAt ?? "");
  return {
    sessionId,
    cwd,
    title: oneLine(unwrapPrompt(title ?? ""), TITLE_CHARACTERS) || undefined,
    updatedAt: Number.isNaN(time) ? undefined : new Date(time).toISOString(),
  };
}
