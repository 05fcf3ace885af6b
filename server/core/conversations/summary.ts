import { existsSync } from "node:fs";
import type { Conversation, ConversationState, Turn } from "../../../shared/conversations/conversations.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import { iso } from "../../platform/store/time.ts";
import { activityOf, lastWordsOf } from "./activity.ts";
import type { Context } from "./context.ts";
import { ATTACHED, type ConversationRow } from "./conversation-table.ts";
import type { Silence } from "./silence.ts";
import type { TurnRow } from "./turn-table.ts";

export function mustFind({ table }: Pick<Context, "table">, id: string): ConversationRow {
  const row = table.find(id);
  if (!row) throw new Refusal("not_found", "There is no such conversation. It may have been deleted.");
  return row;
}

export function folderOf({ cwd, source_cwd, archived }: ConversationRow): string {
  if (source_cwd === null || (!archived && (existsSync(cwd) || repositoryTopOf(cwd)))) return cwd;
  const away =
    "An archived conversation gives up its worktree. Unarchive it to have that back, with its work.";
  throw new Refusal(
    "conflict",
    archived
      ? away
      : "Its worktree is not there. Wait if it is being made. If it was deleted, send a message to make it again.",
  );
}

export function providerLabel(
  { providers }: Pick<Context, "providers">,
  { provider }: Pick<ConversationRow, "provider">,
): string {
  if (provider === ATTACHED) return "Attached";
  return providers.has(provider) ? providers.label(provider) : provider;
}

/** A conversation as the API shows it. Its state is derived, so it cannot go stale. */
export function summarize(context: Context, row: ConversationRow): Conversation {
  const cards = context.cards.counts(row.id);
  const turn = context.turns.running(row.id);
  const servers = [...new Set(context.hooks.servers.run(row.id).flat())];

  let state: ConversationState = row.failed ? "failed" : "idle";
  if (turn || context.turns.finishing(row.id) || isAboutToWork(context, row)) state = "working";
  const terminal: Conversation["terminal"] = row.terminal === null ? undefined : JSON.parse(row.terminal);
  if (terminal) state = terminal.state;
  if (cards.blocking > 0) state = "waiting";

  return {
    id: row.id,
    title: row.title,
    provider: row.provider,
    providerLabel: providerLabel(context, row),
    cwd: row.cwd,
    project: row.project ?? row.cwd,
    branch: row.branch ?? undefined,
    movedFrom: row.moved_from ?? undefined,
    sourceCwd: row.source_cwd ?? undefined,
    pullRequest: row.pull_request === null ? undefined : JSON.parse(row.pull_request),
    changes: row.changes === null ? undefined : JSON.parse(row.changes),
    ...lastWordsOf(context, row.id),
    servers: servers.length > 0 ? servers : undefined,
    mode: row.mode,
    model: row.model ?? undefined,
    effort: row.effort ?? undefined,
    state,
    openCards: cards.open,
    attached: row.provider === ATTACHED,
    archived: row.archived === 1,
    group: row.group_name ?? undefined,
    parentId: row.creator && !row.creator.includes("/") ? row.creator : undefined,
    startedByAgent: row.creator !== null,
    mayStart: row.may_start === 1,
    guarded: row.guarded === 1,
    loop: row.loop ?? undefined,
    lent: row.lent === 1,
    terminal,
    unread: row.unread === 1,
    reviewed: row.reviewed === 1,
    canSteer: row.can_steer === 1 && !turn?.unprompted,
    turn: turn && { ...describeTurn(turn, context.silences.read(turn)), ...activityOf(context, row.id) },
    pausedUntil: row.paused_until === null ? undefined : iso(row.paused_until),
    hold: row.queue_hold ?? undefined,
    runningTasks: context.transcript.runningTasks(row.id).length,
    createdAt: iso(row.created_at),
    activityAt: iso(row.activity_at),
  };
}

/** Whether a queued prompt can run now: there is no usage limit, no hold, and no terminal has the conversation. */
export function isAboutToWork({ queue }: Pick<Context, "queue">, row: ConversationRow): boolean {
  return row.paused_until === null && !row.lent && queue.hasNext(row.id);
}

function describeTurn(turn: TurnRow, { since, stalled, retrying }: Silence): Turn {
  return {
    id: turn.id,
    mode: turn.mode,
    model: turn.model ?? undefined,
    effort: turn.effort ?? undefined,
    startedAt: iso(turn.started_at),
    lastOutputAt: iso(since),
    stalled,
    retrying,
    stopping: turn.stop_by !== null,
  };
}
