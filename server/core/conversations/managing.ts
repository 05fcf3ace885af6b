// Making, changing and deleting a conversation. All of it runs inside the caller's transaction.
import { basename } from "node:path";
import type { ConversationChanges, NewConversation } from "../../../shared/conversations/conversations.ts";
import { isFreer, type Mode, modeAfterChange } from "../../../shared/conversations/modes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import type { Parts } from "./parts.ts";
import { checkSettings } from "./provider-limits.ts";
import { releaseQueue } from "./queue-hold.ts";
import { shutDown } from "./stopping.ts";
import { mustFind } from "./summary.ts";
import { dismissWorker } from "./turn-end.ts";

export function create(
  parts: Parts,
  { id, provider, cwd, title, mode = "agent", model, effort, guarded, loop: wantedLoop }: NewConversation,
): void {
  if (!parts.providers.has(provider)) {
    const known = parts.providers.ids().join(", ");
    throw new Refusal(
      "invalid_input",
      `There is no provider "${provider}". Use one of ${known}, or add it to config.json.`,
    );
  }
  if (parts.table.find(id)) {
    throw new Refusal("id_reused", `The id ${id} belongs to another conversation. Make a new UUID.`);
  }
  const loop = parts.guard.loopFor({ provider, guarded, loop: wantedLoop });
  const folder = parts.providers.resolvePlace(provider, cwd, resolveFolder);
  const naming = { title: title || basename(folder) || folder, titled: Number(Boolean(title)) };
  parts.table.insert({
    id,
    ...naming,
    provider,
    cwd: folder,
    mode,
    model: model ?? null,
    effort: effort ?? null,
  });
  if (loop) parts.table.update(id, { guarded: 1, loop });
  parts.changed(id);
}

/** Makes the conversation of an agent that was started elsewhere, and gives its id. */
export function attach(parts: Parts, title: string, cwd: string | undefined, reuse: boolean): string {
  const folder = resolveFolder(cwd ?? "~");
  const known = reuse && parts.table.findAttached(title, folder);
  if (known) return known.id;
  const id = crypto.randomUUID();
  parts.table.insert({
    id,
    title,
    titled: 1,
    provider: ATTACHED,
    cwd: folder,
    mode: "ask",
    model: null,
    effort: null,
  });
  parts.changed(id);
  return id;
}

export function change(parts: Parts, id: string, changes: Omit<ConversationChanges, "id" | "seen">): void {
  const { cwd, title, archived, group, mayStart, unread, loop, ...settings } = changes;
  const row = mustFind(parts, id);
  if (row.provider === ATTACHED && (cwd !== undefined || Object.keys(settings).length > 0)) {
    throw new Refusal(
      "conflict",
      "This agent was started elsewhere. Change its folder, mode or model there.",
    );
  }
  checkSettings(parts, row, settings);
  parts.table.update(id, { ...settings, group_name: group });
  if (settings.mode) followMode(parts, id, settings.mode);
  if (cwd !== undefined) move(parts, row, cwd);
  if (loop !== undefined) switchLoop(parts, row, loop);
  if (unread !== undefined) parts.table.update(id, { unread: Number(unread) });
  if (mayStart !== undefined) parts.table.update(id, { may_start: Number(mayStart) });
  if (title !== undefined) parts.table.update(id, { title, titled: 1 });
  if (archived !== undefined) parts.table.update(id, { archived: Number(archived) });
  if (archived && !row.archived) {
    parts.onArchived(id);
    retire(parts, id, "The conversation was archived.");
    parts.events.announce({ type: "conversation_archived", conversationId: id }, id);
  }
  parts.changed(id);
}

/** What the agent is doing, or has been asked to do, keeps no more freedom than the new mode can take from it. */
function followMode({ turns, queue, supervisor }: Parts, conversationId: string, mode: Mode): void {
  const turn = turns.running(conversationId);
  if (turn) turns.setMode(turn.id, modeAfterChange(turn.mode, mode));
  supervisor.send(conversationId, { type: "mode", mode });
  // A steer that the worker hands back waits for a turn of its own.
  if (turn && isFreer(modeAfterChange(turn.mode, mode), mode)) {
    for (const { id } of queue.inState(conversationId, "steering"))
      supervisor.send(conversationId, { type: "withdraw", promptId: id });
  }
  for (const prompt of queue.waiting(conversationId)) {
    const { mode: own, ...settings } = prompt.settings;
    if (own && isFreer(own, mode)) queue.amend({ ...prompt, settings });
  }
}

function move(parts: Parts, row: ConversationRow, typed: string): void {
  const cwd = parts.providers.resolvePlace(row.provider, typed, resolveFolder);
  if (row.queue_hold === "folder_missing") releaseQueue(parts, row.id);
  if (cwd === row.cwd) return;
  if (row.lent || parts.turns.running(row.id))
    throw new Refusal(
      "conflict",
      "The folder can change only while its agent rests. Wait for that, or stop it.",
    );
  parts.table.update(row.id, { cwd });
  dismissWorker(parts, row.id);
}

function switchLoop({ table, turns, guard }: Parts, row: ConversationRow, loop: string): void {
  if (loop === row.loop) return;
  if (!row.guarded)
    throw new Refusal("conflict", "Only a guarded conversation has a loop. Start a new one with Guarded on.");
  if (turns.running(row.id))
    throw new Refusal("conflict", "The loop can change between turns. Wait for this one, or stop it.");
  table.update(row.id, { loop: guard.loopFor({ provider: row.provider, guarded: true, loop }) });
}

export function remove(parts: Parts, id: string): void {
  if (!parts.table.find(id)) return;
  retire(parts, id, "The conversation was deleted.");
  parts.table.remove(id);
  parts.events.forget(id);
  parts.events.announce({ type: "conversation_deleted", conversationId: id });
}

function retire(parts: Parts, conversationId: string, reason: string): void {
  for (const ask of parts.cards.openAsks(conversationId)) parts.cards.close(ask.id, reason);
  shutDown(parts, conversationId, reason);
}
