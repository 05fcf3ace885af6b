// Conversations as `relay_tool` shows them, where they are called sessions.

import type { Card } from "../../../shared/cards/cards.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { isFreer, type Mode } from "../../../shared/conversations/modes.ts";
import type { ActionContext } from "./action.ts";
import type { TeamworkDeps } from "./deps.ts";
import { Failure } from "./failure.ts";
import { maskAndClip } from "./masking.ts";
import type { Sender, Target } from "./wire.ts";

export type SessionState = "running_turn" | "background_only" | "idle";

export function findSession({ conversations }: TeamworkDeps, id: string): Conversation {
  const row = conversations.find(id);
  if (row) return row;
  throw new Failure(
    "NOT_FOUND",
    `There is no session "${id}" on that relay. Use a whole id from list_sessions.`,
  );
}

/** Throws unless the session can be sent a prompt. */
export function findPromptable(deps: TeamworkDeps, id: string): Conversation {
  const row = findSession(deps, id);
  if (row.attached) {
    throw new Failure(
      "UNSUPPORTED",
      "That session's agent was started outside Beckon, so it can only be read.",
    );
  }
  if (row.archived)
    throw new Failure("NOT_FOUND", "That session is archived. Only the owner can bring it back.");
  return row;
}

export function stateOf({ conversations }: TeamworkDeps, id: string): SessionState {
  if (conversations.read.isBusy(id)) return "running_turn";
  return conversations.read.runningTasks(id).length > 0 ? "background_only" : "idle";
}

/** Why the session's queued messages do not run. Undefined if nothing holds them back. */
export function pauseOf({ pausedUntil, hold, lent }: Conversation): string | undefined {
  if (lent) return "The owner has it open in a terminal.";
  if (hold) return "Its queue waits until the owner lets it go on.";
  return pausedUntil && `A usage limit holds it until ${pausedUntil}.`;
}

export function describeSession(deps: TeamworkDeps, row: Conversation): Record<string, unknown> {
  const { read } = deps.conversations;
  const tasks = read.runningTasks(row.id).map(({ id, text }) => ({ task_id: id, title: text }));
  return {
    id: row.id,
    title: row.title,
    ...settingsOf(row),
    state: stateOf(deps, row.id),
    paused: pauseOf(row),
    tasks: tasks.length > 0 ? tasks : undefined,
    updatedAt: row.activityAt,
    messageCount: read.countMessages(row.id),
    archived: row.archived || undefined,
  };
}

export function settingsOf(row: Conversation): Record<string, string | undefined> {
  const { provider, mode, cwd } = row;
  return {
    provider,
    model: row.model,
    effort: row.effort,
    mode,
    cwd,
    branch: row.branch,
    group: row.group,
  };
}

/** The cards on which a session waits. Undefined if there are none. */
export function pendingQuestions({ cards }: TeamworkDeps, id: string): object[] | undefined {
  const open = cards.listOpen().filter((card) => card.conversationId === id && card.blocking);
  return open.length > 0 ? open.map(describeCard) : undefined;
}

function describeCard({ id, kind, question, choices, multiSelect, form }: Card): object {
  const asked = { question_id: id, kind, question: maskAndClip(question, 2000) };
  if (kind !== "question") return { ...asked, note: "Only the owner can answer this." };
  return {
    ...asked,
    choices: choices.map(({ label }) => label),
    multiSelect: multiSelect || undefined,
    form,
  };
}

/** Describes a session for approval. It takes the freest mode, and both folders, from before and after the write. */
export function targetOf(
  deps: TeamworkDeps,
  row: Conversation,
  context: ActionContext,
  wanted: { mode?: Mode; cwd?: string } = {},
): Target {
  const modes = [row.turn?.mode, wanted.mode];
  return {
    session: row.id,
    title: row.title,
    mode: modes.reduce<Mode>((freest, mode) => (mode && isFreer(mode, freest) ? mode : freest), row.mode),
    folders: [...new Set([row.cwd, wanted.cwd ?? row.cwd])],
    loop: row.loop,
    createdByCaller: deps.conversations.read.records({ id: row.id })[0]?.creator === context.senderKey,
  };
}

/** The target of a mutation that changes only the caller's own conversation. */
export function ownTarget(deps: TeamworkDeps, context: ActionContext): Target {
  return targetOf(deps, findSession(deps, context.sender.conversationId), context);
}

export function senderOf(
  { conversations, schedules }: TeamworkDeps,
  conversationId: string,
  addedHops: number,
): Sender {
  const row = conversations.get(conversationId);
  const origin = conversations.read.lastOrigin(conversationId);
  return {
    conversationId,
    title: row.title,
    provider: row.provider,
    model: row.model,
    effort: row.effort,
    // An agent in a terminal has no mode of Beckon's.
    mode: row.lent ? "ask" : (row.turn?.mode ?? row.mode),
    cwd: row.cwd,
    loop: row.loop,
    hops: (origin && origin.kind !== "event" ? origin.hops : 0) + addedHops,
    timeZone: schedules.reportedTimeZone(),
  };
}
