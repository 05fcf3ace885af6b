// Making, changing and deleting a conversation. All of it runs inside the caller's transaction.

import { basename } from "node:path";
import type { ConversationChanges, NewConversation } from "../../../shared/conversations/commands.ts";
import type { Conversation, TerminalSession } from "../../../shared/conversations/conversations.ts";
import { isFreer, type Mode, modeAfterChange } from "../../../shared/conversations/modes.ts";
import { isOpen } from "../../../shared/features/shipping.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import type { CommandSender } from "../../platform/store/commands.ts";
import type { Context } from "./context.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import { checkSettings } from "./provider-limits.ts";
import { releaseQueue } from "./queue-hold.ts";
import { shutDown } from "./stopping.ts";
import { mustFind } from "./summary.ts";
import { dismissWorker } from "./turn-end.ts";
import { dropPreparedTurn } from "./turn-hooks.ts";

/** Only the relay's own features give these. */
export interface Provenance {
  /** The conversation whose agent starts it. It may start no others until the owner allows that. */
  creator?: string;
  /** A history of the agent's own to go on from. */
  sessionId?: string;
}

export function create(context: Context, wanted: NewConversation & Provenance): void {
  const {
    id,
    provider,
    cwd,
    title,
    mode = "agent",
    model,
    effort,
    guarded,
    creator,
    group,
    sessionId,
  } = wanted;
  if (!context.providers.has(provider)) {
    const known = context.providers.ids().join(", ");
    throw new Refusal(
      "invalid_input",
      `There is no provider "${provider}". Use one of ${known}, or add it to config.json.`,
    );
  }
  if (context.table.find(id)) {
    throw new Refusal("id_reused", `The id ${id} belongs to another conversation. Make a new UUID.`);
  }
  const loop = context.hooks.guard.loopFor({ provider, guarded, loop: wanted.loop });
  const folder = context.providers.resolveCwd(provider, cwd, resolveFolder);
  const naming = { title: title || basename(folder) || folder, titled: Number(Boolean(title)) };
  context.table.insert({
    id,
    ...naming,
    provider,
    cwd: folder,
    mode,
    model: model ?? null,
    effort: effort ?? null,
  });
  if (loop) context.table.update(id, { guarded: 1, loop });
  if (creator) context.table.update(id, { creator, may_start: 0 });
  context.table.update(id, { group_name: group, session_id: sessionId });
  context.table.locate(id, folder);
  context.hooks.created.run({ ...wanted, cwd: folder });
  context.changed(id);
}

/** Says where a worktree of Beckon's puts the conversation. The folder need not exist yet. */
export function placeInWorktree(
  context: Context,
  id: string,
  {
    cwd,
    sourceCwd,
    project,
    branch,
  }: Partial<Pick<Conversation, "cwd" | "sourceCwd" | "project" | "branch">>,
): void {
  context.table.update(id, { cwd, source_cwd: sourceCwd, project, branch });
  context.changed(id);
}

export function setPullRequest(context: Context, id: string, summary: Conversation["pullRequest"]): void {
  const before: Conversation["pullRequest"] = JSON.parse(context.table.find(id)?.pull_request ?? "null");
  const hasEnded = before && summary && isOpen(before) && !isOpen(summary);
  context.table.update(id, { pull_request: JSON.stringify(summary), reviewed: hasEnded ? 1 : undefined });
  context.changed(id);
}

export function setChanges(context: Context, id: string, counts: Conversation["changes"]): void {
  const changes = counts ? JSON.stringify(counts) : null;
  if (context.table.find(id)?.changes === changes) return;
  context.table.update(id, { changes });
  context.changed(id);
}

/** The agent has entered or left a worktree of its own. */
export function followAgent(context: Context, id: string, cwd: string): void {
  const row = mustFind(context, id);
  const home = row.moved_from ?? row.cwd;
  context.table.update(id, { cwd, moved_from: cwd === home ? null : home });
  context.table.locate(id, cwd);
  context.hooks.moved.run(id, home);
  context.changed(id);
}

/** Makes the conversation of an agent that was started elsewhere, and gives its id. */
export function attach(context: Context, title: string, cwd: string | undefined, reuse: boolean): string {
  const folder = resolveFolder(cwd ?? "~");
  const known = reuse && context.table.findAttached(title, folder);
  if (known) return known.id;
  const id = crypto.randomUUID();
  context.table.insert({
    id,
    title,
    titled: 1,
    provider: ATTACHED,
    cwd: folder,
    mode: "ask",
    model: null,
    effort: null,
  });
  context.table.locate(id, folder);
  context.changed(id);
  return id;
}

/** `owner` is the device or token that asked for it. It is left out for an agent. */
export function change(
  context: Context,
  id: string,
  changes: Omit<ConversationChanges, "id" | "seen"> & { provider?: string },
  owner?: CommandSender,
): void {
  const { cwd, title, archived, group, mayStart, unread, reviewed, loop, provider, ...settings } = changes;
  const row = mustFind(context, id);
  if (row.provider === ATTACHED && (cwd !== undefined || Object.keys(settings).length > 0)) {
    throw new Refusal(
      "conflict",
      "This agent was started elsewhere. Change its folder, mode or model there.",
    );
  }
  checkSettings(context, row, settings);
  context.table.update(id, { ...settings, provider, group_name: group });
  if (settings.mode) followMode(context, id, settings.mode, owner);
  if (cwd !== undefined) move(context, row, cwd);
  if (loop !== undefined) switchLoop(context, row, loop);
  if (unread !== undefined) context.table.update(id, { unread: Number(unread) });
  if (unread) context.table.update(id, { reviewed: 0 });
  if (reviewed !== undefined) context.table.update(id, { reviewed: Number(reviewed) });
  if (mayStart !== undefined) context.table.update(id, { may_start: Number(mayStart) });
  if (title !== undefined) context.table.update(id, { title, titled: 1 });
  if (archived !== undefined) context.table.update(id, { archived: Number(archived) });
  if (archived === false && row.archived) context.hooks.unarchived.run(id);
  if (archived && !row.archived) {
    context.hooks.archived.run(id);
    retire(context, id, "The conversation was archived.");
    context.events.announce({ type: "conversation_archived", conversationId: id }, id);
  }
  context.changed(id);
}

/** Passes a new mode on to the running turn and its approvals, and to queued messages that asked for a freer one. */
function followMode(context: Context, conversationId: string, mode: Mode, owner?: CommandSender): void {
  const { turns, queue, supervisor, hooks } = context;
  const byOwner = owner !== undefined;
  const turn = turns.running(conversationId);
  const running = turn && modeAfterChange(turn.mode, mode, byOwner);
  if (turn && running) turns.setMode(turn.id, running);
  // A steer is taken back, and waits for a turn of its own, if it may not run so freely, or if it should now come with the
  // guidance that only a prompt in Ask or Plan mode has.
  const becomesCareful = turn && isFreer(turn.mode, mode) && !isFreer(mode, "plan");
  for (const { id, ceiling } of queue.inState(conversationId, "steering")) {
    if (becomesCareful || (running && ceiling && isFreer(running, ceiling)))
      supervisor.send(conversationId, { type: "withdraw", promptId: id });
  }
  supervisor.send(conversationId, { type: "mode", mode, byOwner });
  hooks.modeChanged.run(conversationId, owner ?? { name: "An agent" });
  for (const prompt of queue.waiting(conversationId)) {
    const { mode: own, ...settings } = prompt.settings;
    if (own && isFreer(own, mode)) queue.amend({ ...prompt, settings });
  }
}

/** Tells the conversation's worker, if it has one, what now holds for its project. */
export function sendPolicy(context: Context, id: string): void {
  context.supervisor.send(id, {
    type: "policy",
    policy: context.projects.policyOf(mustFind(context, id).cwd),
  });
}

function move(context: Context, row: ConversationRow, typed: string): void {
  const cwd = context.providers.resolveCwd(row.provider, typed, resolveFolder);
  if (row.queue_hold === "folder_missing") releaseQueue(context, row.id);
  if (cwd === row.cwd) return;
  if (row.lent || context.turns.running(row.id))
    throw new Refusal(
      "conflict",
      "The folder can change only while its agent rests. Wait for that, or stop it.",
    );
  context.table.update(row.id, { cwd, source_cwd: null, moved_from: null });
  context.table.locate(row.id, cwd);
  dropPreparedTurn(context, row.id);
  dismissWorker(context, row.id);
  context.hooks.moved.run(row.id, row.moved_from ?? row.cwd);
}

function switchLoop({ table, turns, hooks }: Context, row: ConversationRow, loop: string): void {
  if (loop === row.loop) return;
  if (!row.guarded)
    throw new Refusal("conflict", "Only a guarded conversation has a loop. Start a new one with Guarded on.");
  if (turns.running(row.id))
    throw new Refusal("conflict", "The loop can change between turns. Wait for this one, or stop it.");
  table.update(row.id, { loop: hooks.guard.loopFor({ provider: row.provider, guarded: true, loop }) });
}

/** While a conversation is lent to its agent's own terminal program, it has no worker and its messages wait. */
export function setLent(context: Context, id: string, isLent: boolean): void {
  if (isLent) {
    context.table.update(id, { lent: 1, unread: 0 });
    dismissWorker(context, id);
  } else {
    context.table.update(id, { lent: 0, terminal: null });
    context.table.markActive(id);
  }
  context.changed(id);
}

/** Says what a lent conversation is doing in its terminal. New work there brings it back, as a message would here. */
export function setTerminal(context: Context, id: string, terminal: TerminalSession): void {
  context.table.update(id, { terminal: JSON.stringify(terminal), failed: 0 });
  if (terminal.state === "working") change(context, id, { archived: false, unread: false });
  context.table.markActive(id);
  context.changed(id);
}

export function remove(context: Context, id: string): void {
  if (!context.table.find(id)) return;
  retire(context, id, "The conversation was deleted.");
  context.hooks.deleted.run(id);
  context.store.afterCommit(() => context.hookRuns.get(id)?.abort.abort());
  context.table.remove(id);
  context.events.forget(id);
  context.events.announce({ type: "conversation_deleted", conversationId: id });
}

function retire(context: Context, conversationId: string, reason: string): void {
  for (const ask of context.cards.openAsks(conversationId)) context.cards.close(ask.id, reason);
  shutDown(context, conversationId, reason);
}
