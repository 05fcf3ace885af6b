// Handing prompts to an agent. All of it runs inside the caller's transaction.

import { isAbsolute } from "node:path";
import type { Launch } from "../../../shared/agents/worker.ts";
import { capMode, isFreer, type Mode, modeAfterChange } from "../../../shared/conversations/modes.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { checkFolder } from "../../platform/files/folders.ts";
import type { ConversationRow } from "./conversation-table.ts";
import { wordPrompt } from "./message.ts";
import type { Parts } from "./parts.ts";
import type { Prompt } from "./queue.ts";
import { holdQueue } from "./queue-hold.ts";
import { mustFind, providerLabel } from "./summary.ts";
import { dismissWorker, endTurn } from "./turn-end.ts";
import type { TurnRow } from "./turn-table.ts";

export function startTurn(parts: Parts, row: ConversationRow, prompt: Prompt): void {
  const { supervisor } = parts;
  const worker = supervisor.find(row.id);
  // Checked first: a missing folder makes a spawn fail just as a missing program does.
  if (!hasFolder(parts, row)) return;
  let launch: Launch;
  try {
    launch = parts.providers.launch(row.provider);
    if (row.loop !== null) launch = parts.guard.confine(launch, row.loop);
    if (row.timers_off) launch = { ...launch, timersOff: true };
    if (!parts.config().relayTools && !row.guarded) launch = { ...launch, toolless: true };
  } catch (error) {
    const cause =
      error instanceof Refusal ? error.message : `The agent could not be started: ${messageOf(error)}`;
    endTurn(parts, begin(parts, prompt), { outcome: "failed", error: cause, unsent: true });
    return;
  }

  if (worker && supervisor.isOutdated(worker, launch) && !isStillNeeded(parts, row.id)) {
    // The prompt keeps its place until the worker has gone.
    dismissWorker(parts, row.id);
    return;
  }
  if (!worker) {
    const { controlSocket, credentials } = parts;
    const tools = launch.toolless ? undefined : { controlSocket, token: credentials.issueForWorker(row.id) };
    supervisor.start(row.id, { cwd: row.cwd, launch, sessionId: row.session_id ?? undefined, tools });
  }
  const { mode, model, effort } = begin(parts, prompt);
  const settings = {
    mode,
    model: model ?? undefined,
    effort: effort ?? undefined,
    isProjectTrusted: parts.trustedProjects.covers(row.cwd),
  };
  supervisor.send(row.id, { type: "prompt", turnId: prompt.id, ...wordPrompt(prompt), ...settings });
}

/** Without its folder a turn fails before it takes a prompt, so every prompt keeps its place. */
function hasFolder(parts: Parts, row: ConversationRow): boolean {
  try {
    if (isAbsolute(row.cwd)) checkFolder(row.cwd);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    endTurn(parts, beginUnprompted(parts, row, crypto.randomUUID()), {
      outcome: "failed",
      error: error.message,
    });
    holdQueue(parts, row.id, "folder_missing");
    return false;
  }
}

/** The agent has gone to work by itself. If a prompt has crossed this news, the work counts as that prompt's turn. */
export function adoptTurn(parts: Parts, conversationId: string, turnId: string, mode: Mode): void {
  if (parts.turns.running(conversationId)) return;
  const row = mustFind(parts, conversationId);
  beginUnprompted(parts, { ...row, mode: modeAfterChange(mode, row.mode) }, turnId);
  const text = `${providerLabel(parts, row)} went on by itself.`;
  parts.transcript.put(conversationId, turnId, { kind: "notice", level: "info", text });
  parts.table.update(conversationId, { failed: 0 });
  parts.table.markActive(conversationId);
  parts.changed(conversationId);
}

function beginUnprompted({ turns }: Parts, row: ConversationRow, id: string): TurnRow {
  return turns.begin({ ...row, id, conversation_id: row.id, unprompted: 1 });
}

/** Whether ending a worker between turns would cut something short. */
export function isStillNeeded({ transcript, keepsWorker }: Parts, conversationId: string): boolean {
  return transcript.runningTasks(conversationId).length > 0 || keepsWorker(conversationId);
}

/** Steers the oldest message that asked for it into the turn, unless something holds it back. */
export function steer({ queue, cards, supervisor }: Parts, row: ConversationRow, turn: TurnRow): void {
  if (!row.can_steer || turn.unprompted || turn.stop_by !== null) return;
  const prompt = queue.next(row.id, "steer");
  if (!prompt || queue.count(row.id, "steering") > 0) return;
  // Until the agent has its answer: a steer would push the waiting call into the background.
  if (cards.unfinished(row.id).some((request) => request.route !== "prompt")) return;
  const { mode = row.mode, model = row.model, effort = row.effort } = prompt.settings;
  if (mode !== turn.mode || model !== turn.model || effort !== turn.effort) return;
  if (prompt.ceiling && isFreer(turn.mode, prompt.ceiling)) return;

  queue.setState(prompt, "steering", turn.id);
  supervisor.send(row.id, { type: "steer", turnId: turn.id, promptId: prompt.id, ...wordPrompt(prompt) });
}

function begin(parts: Parts, prompt: Prompt): TurnRow {
  const { table, turns, queue, transcript, changed } = parts;
  const { id, conversationId, ceiling } = prompt;
  table.update(conversationId, { ...prompt.settings, failed: 0, held: 0, paused_until: null });
  queue.setState(prompt, "sent", id);
  for (const request of parts.cards.unfinished(conversationId)) {
    if (request.body.kind === "plan" && request.state === "open")
      parts.cards.close(request.id, "A later message took the plan's place.");
  }
  if (prompt.delivery === "first") {
    const text = prompt.requestId ? "Going on with your answer." : "The usage limit has lifted. Going on.";
    transcript.put(conversationId, id, { kind: "notice", level: "info", text });
  }
  changed(conversationId);
  const row = mustFind(parts, conversationId);
  const mode = capMode(row.mode, ceiling);
  return turns.begin({ ...row, id, conversation_id: conversationId, mode, unprompted: 0 });
}
