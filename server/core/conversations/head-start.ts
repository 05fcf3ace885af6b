// Starting an agent while the owner is still typing, so that it is ready for the message. Its worker reports nothing
// until it gets a prompt, so a head start that goes unused leaves no trace, and its conversation need not exist yet.
// All of it runs inside the caller's transaction.

import { existsSync } from "node:fs";
import type { Launch, WorkerEvent } from "../../../shared/agents/worker.ts";
import type { PlannedConversation } from "../../../shared/conversations/commands.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { type AgentChoices, launchOf, settingsOf, startWorker } from "./agent-launch.ts";
import type { Context } from "./context.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import { hooksFor } from "./turn-hooks.ts";

export interface HeadStart {
  /** All that the agent was started with. A prompt that needs anything else gets another agent. */
  fingerprint: string;
  /** The owner has chosen otherwise since. This runs once the worker has gone. */
  startAgain?(): void;
}

/** An agent takes hundreds of megabytes. */
const MOST_AT_ONCE = 2;

const alarmOf = (id: string): string => `head-start-${id}`;

/** Whether an agent is now running, or on its way, for a message that has yet to be sent. A repeat gives it more time. */
export function giveHeadStart(context: Context, id: string, planned?: PlannedConversation): boolean {
  const { headStarts, supervisor, store, alarms } = context;
  const seconds = context.config().headStartSeconds;
  const wanted = seconds > 0 ? wantedFor(context, id, planned) : undefined;
  const current = headStarts.get(id);
  const worker = supervisor.find(id);
  if (!wanted || (worker && !current)) return false;

  const fingerprint = fingerprintOf(context, wanted.row, wanted.launch);
  if (current && (worker?.leaving || current.fingerprint !== fingerprint)) {
    current.startAgain = () => giveHeadStart(context, id, planned);
    supervisor.retire(id);
    return true;
  }
  if (!current) {
    for (const other of [...headStarts.keys()].reverse().slice(MOST_AT_ONCE - 1)) supervisor.retire(other);
    startWorker(context, wanted.row, wanted.launch);
    supervisor.send(id, { type: "head_start", ...settingsOf(context, wanted.row) });
  }
  store.afterCommit(() => {
    headStarts.set(id, { fingerprint });
    alarms.set(alarmOf(id), context.now() + seconds * 1000, () => supervisor.retire(id));
  });
  return true;
}

/** Undefined where there is to be no head start. If something is wrong, sending the message will say so. */
function wantedFor(
  context: Context,
  id: string,
  planned?: PlannedConversation,
): { row: AgentChoices; launch: Launch } | undefined {
  const { providers } = context;
  const stored = context.table.find(id);
  const provider = (stored ?? planned)?.provider ?? ATTACHED;
  if (!providers.has(provider) || !providers.limits(provider).takesHeadStart) return undefined;
  if (stored && !isResting(context, stored)) return undefined;
  try {
    const row = stored ?? (planned && rowOf(id, planned));
    return row && { row, launch: launchOf(context, row) };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function rowOf(id: string, { provider, cwd, mode, model, effort }: PlannedConversation): AgentChoices {
  const settings = { mode: mode ?? "agent", model: model ?? null, effort: effort ?? null };
  return { id, provider, cwd: resolveFolder(cwd), ...settings };
}

function isResting(context: Context, row: ConversationRow): boolean {
  const { turns, queue } = context;
  // To inherit is to copy a history, and the copy would stay behind.
  if (row.lent || row.archived || row.queue_hold || row.inherits || !existsSync(row.cwd)) return false;
  if (turns.finishing(row.id) || queue.hasNext(row.id)) return false;
  // Before its first turn, its folder may still be being set up.
  return row.session_id !== null || hooksFor(context, "beforeTurn", row.id).length === 0;
}

function fingerprintOf(context: Context, row: AgentChoices, launch: Launch): string {
  const history = [row.session_id, row.moved_from, row.inherits].filter(Boolean);
  return JSON.stringify([row.cwd, history, launch, settingsOf(context, row)]);
}

/** Call it before a prompt is sent. False if the prompt must wait for a worker that does not suit it to go. */
export function takeHeadStart(context: Context, row: AgentChoices, launch: Launch): boolean {
  const headStart = context.headStarts.get(row.id);
  if (!headStart) return true;
  const suits = headStart.fingerprint === fingerprintOf(context, row, launch);
  if (suits) keepWorker(context, row.id);
  else context.supervisor.retire(row.id);
  return suits;
}

/** From now on it is the conversation's worker like any other. */
function keepWorker(context: Context, id: string): void {
  context.credentials.bindForWorker(id);
  context.store.afterCommit(() => forget(context, id));
}

function forget({ headStarts, alarms }: Context, id: string): void {
  headStarts.delete(id);
  alarms.clear(alarmOf(id));
}

/**
 * A worker with a head start speaks only if its agent has exited, or has gone to work by itself, as for a timer in its
 * history. Only the second is for the conversation to hear of. Returns whether the event is.
 */
export function passesHeadStart(context: Context, id: string, event: WorkerEvent): boolean {
  if (!context.headStarts.has(id)) return true;
  const isAtWork = event.type !== "agent_exited" && context.table.find(id) !== undefined;
  if (isAtWork) keepWorker(context, id);
  else context.supervisor.retire(id);
  return isAtWork;
}

/** Call it when any worker has gone. */
export function clearHeadStart(context: Context, id: string): void {
  const { startAgain } = context.headStarts.get(id) ?? {};
  context.credentials.revokeForWorker(id);
  if (!context.table.find(id)) context.supervisor.removeLog(id);
  context.store.afterCommit(() => {
    forget(context, id);
    if (startAgain && !context.closing.aborted) context.store.commit(startAgain);
  });
}

/** Ends a worker that has had neither a prompt nor anything to say. A new relay does not know what it was started with. */
export function endHeadStart({ supervisor, turns }: Context, id: string): void {
  if (supervisor.find(id)?.lastEvent === 0 && !turns.running(id)) supervisor.retire(id);
}
