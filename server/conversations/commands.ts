// What the owner can do to a conversation. All of it runs inside the caller's transaction.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type {
  ConversationChanges,
  NewConversation,
  NewMessage,
  StopRequest,
} from "../../shared/conversations.ts";
import { Refusal } from "../../shared/errors.ts";
import { RESENDABLE } from "../../shared/items.ts";
import { limits } from "../../shared/limits.ts";
import { isFreer, type Mode, modeAfterChange } from "../../shared/modes.ts";
import { commandNameOf } from "../../shared/slash-commands.ts";
import { resolveFolder } from "../workspace/folders.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import type { Parts } from "./parts.ts";
import { checkAttachments, checkSettings } from "./provider-limits.ts";
import type { Prompt } from "./queue.ts";
import { holdQueue, passesHold, releaseQueue } from "./queue-hold.ts";
import { mustFind } from "./summary.ts";
import { discard, dismissWorker, endTurn, STOPPED } from "./turn-end.ts";

const STOP_DEADLINE_MS = 5000;
const AUTOMATIC_TITLE_CHARACTERS = 60;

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

/** A message of the owner's. */
export function send(parts: Parts, conversationId: string, message: NewMessage): void {
  const {
    id,
    text,
    delivery = "queue",
    attachments = [],
    shownMode: ceiling,
    resends,
    ...settings
  } = message;
  const row = mustFind(parts, conversationId);
  if (resends) markResent(parts, conversationId, resends);
  const files = attachments.length > 0 ? parts.claimAttachments(conversationId, attachments) : undefined;
  enqueue(parts, row, { id, text, delivery, settings, files, ceiling, passesHold: passesHold(row) });
  // Writing again is the owner's way past a card that outlived its turn, and past a pause.
  parts.table.update(conversationId, { held: 0, paused_until: null, unread: 0 });
  if (row.queue_hold === "folder_missing" && existsSync(row.cwd)) releaseQueue(parts, conversationId);
  parts.onOwnerMessage(conversationId, text);
}

function markResent({ queue }: Parts, conversationId: string, messageId: string): void {
  const earlier = queue.find(messageId);
  if (earlier?.conversationId !== conversationId || !RESENDABLE.includes(earlier.state))
    throw new Refusal("conflict", "That message has been sent again already, or the agent has it.");
  queue.setState(earlier, "resent");
}

/** A message of anyone's. It brings an archived conversation back. */
export function enqueue(parts: Parts, row: ConversationRow, prompt: Omit<Prompt, "conversationId">): void {
  const { table, queue } = parts;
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
  checkSettings(parts, row, prompt.settings);
  checkAttachments(parts, row, prompt.files);
  const title = row.titled ? "" : titleFrom(prompt.text);
  if (title) table.update(row.id, { title, titled: 1 });
  table.update(row.id, { archived: 0 });
  table.markActive(row.id);
  // Steered in, a slash command would be read as plain words.
  const isCommand = !prompt.origin && commandNameOf(prompt.text) !== undefined;
  const steers = prompt.delivery === "steer" && !isCommand && parts.turns.running(row.id) !== undefined;
  queue.add({ ...prompt, conversationId: row.id, delivery: steers ? "steer" : "queue" });
  parts.changed(row.id);
}

/** False if the worker holds the message, and has yet to say whether the agent got it first. */
export function cancel(parts: Parts, conversationId: string, messageId: string): boolean {
  const prompt = parts.queue.find(messageId);
  if (prompt?.conversationId !== conversationId)
    throw new Refusal("not_found", "There is no such message here.");
  if (prompt.state === "cancelled") return true;
  if (prompt.state === "steering") {
    if (prompt.withdrawn) return false;
    parts.queue.amend({ ...prompt, withdrawn: true });
    parts.supervisor.send(conversationId, { type: "withdraw", promptId: prompt.id });
    return false;
  }
  if (prompt.state !== "queued")
    throw new Refusal("conflict", "That message is no longer waiting. Use Stop to end its turn.");
  discard(parts, prompt, "cancelled");
  parts.changed(conversationId);
  return true;
}

/** True if a turn is now stopping. */
export function stop(parts: Parts, conversationId: string, wish: Omit<StopRequest, "id"> = {}): boolean {
  const { turns } = parts;
  mustFind(parts, conversationId);
  const turn = turns.running(conversationId);
  if (wish.hold) holdQueue(parts, conversationId, "stopped");
  if (wish.turnId !== undefined && wish.turnId !== turn?.id) return false;

  if (turn?.stop_by === null) {
    turns.setStopBy(turn.id, Date.now() + STOP_DEADLINE_MS);
    parts.supervisor.send(conversationId, { type: "stop", turnId: turn.id });
  }
  if (!turn && wish.tasks) endTasks(parts, conversationId);
  for (const prompt of stoppedPrompts(parts, conversationId, turn !== undefined))
    discard(parts, prompt, "stopped");
  closeCards(parts, conversationId, STOPPED);
  parts.table.update(conversationId, { paused_until: null });
  parts.changed(conversationId);
  return turn !== undefined;
}

/** Ends the agent. Resumed, it would revive its timers from its history, so they are turned off. */
function endTasks(parts: Parts, conversationId: string): void {
  const { transcript, table } = parts;
  if (
    transcript.runningTasks(conversationId).some((item) => item.kind === "task" && item.task.kind === "timer")
  ) {
    table.update(conversationId, { timers_off: 1 });
    transcript.notice(
      conversationId,
      "info",
      "Timers stopped. The agent can set no more in this conversation.",
    );
  }
  dismissWorker(parts, conversationId);
}

/** Messages meant for the turn go with it. Between turns, Stop is for the prompt that was about to run. */
function stoppedPrompts({ queue, cards }: Parts, conversationId: string, isInTurn: boolean): Prompt[] {
  const waiting = queue.waiting(conversationId);
  if (isInTurn) return waiting.filter(({ delivery }) => delivery === "steer");
  if (cards.counts(conversationId).blocking > 0) return [];
  // The relay's own continuation is not in the transcript, so the owner could not cancel it if it were held.
  const next = waiting[0]?.delivery === "first" ? waiting[0] : queue.next(conversationId);
  return next ? [next] : [];
}

export function change(parts: Parts, id: string, changes: Omit<ConversationChanges, "id">): void {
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

/** Ends everything that is going on in a conversation, at once. Asks stay, as no agent waits on them. */
export function shutDown(parts: Parts, conversationId: string, reason: string): void {
  closeCards(parts, conversationId, reason);
  for (const prompt of parts.queue.waiting(conversationId)) discard(parts, prompt, "stopped");
  const turn = parts.turns.running(conversationId);
  if (turn) endTurn(parts, turn, { outcome: "stopped" });
  parts.table.update(conversationId, { paused_until: null });
  endTasks(parts, conversationId);
}

/** An answer that is already queued as a prompt is no card any more, and stays. */
function closeCards({ cards }: Parts, conversationId: string, reason: string): void {
  for (const { id, route, state } of cards.unfinished(conversationId)) {
    if (route !== "prompt" || state === "open") cards.close(id, reason);
  }
}

function titleFrom(prompt: string): string {
  const line = prompt.trimStart().slice(0, limits.titleCharacters).split("\n", 1)[0] ?? "";
  const characters = [...line.replace(/\s+/g, " ").trim()];
  if (characters.length <= AUTOMATIC_TITLE_CHARACTERS) return characters.join("");
  const cut = characters.slice(0, AUTOMATIC_TITLE_CHARACTERS).join("");
  return `${cut.replace(/ \S*$/, "")}…`;
}
