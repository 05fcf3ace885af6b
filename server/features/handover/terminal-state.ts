// Whether a session in a terminal works, waits or rests. Its hooks, its history and Claude's status each tell a part.
import type { ConversationState } from "../../../shared/conversations/conversations.ts";
import { type ClaudeStatus, claudeStatus } from "./hooks/agents.ts";
import type { Note } from "./hooks/letters.ts";
import type { News } from "./terminal-transcript.ts";

/** What its hooks and its history last said, and when. */
export interface Reported {
  state: ConversationState;
  at: number;
}

export const STATE_AFTER: Record<Note["moment"], ConversationState> = {
  starts: "idle",
  works: "working",
  waits: "waiting",
  finishes: "idle",
  fails: "failed",
};

export function isInTurn(state: ConversationState): boolean {
  return state === "working" || state === "waiting";
}

/** Hooks and the history report apart, so the later report counts, whichever is read first. */
export function afterReports(before: Reported, note: Note, { happenings }: News): Reported {
  let reported = note.at > before.at ? { state: STATE_AFTER[note.moment], at: note.at } : before;
  for (const each of happenings) {
    const waits = reported.state === "waiting";
    // Gemini dates the end of a call by its message, which came before the prompt.
    if (each.type === "result" && waits && note.agent === "gemini")
      reported = { ...reported, state: "working" };
    if (each.type !== "state") continue;
    // A call may end after its turn was interrupted, and Copilot writes the two in either order. So only a hook says
    // that a turn has begun, and an end counts if it came after the last hook.
    const counts = each.state === "working" ? waits && each.at >= reported.at : each.at >= note.at;
    if (counts) reported = { state: each.state, at: Math.max(each.at, reported.at) };
  }
  return reported;
}

function ownStatus({ agent, folder, program, sessionId }: Note): ClaudeStatus | undefined {
  const own = agent === "claude" ? claudeStatus(folder, program.pid) : undefined;
  return own?.sessionId === sessionId ? own : undefined;
}

export function saysItIsBusy(note: Note): boolean {
  return ownStatus(note)?.status === "busy";
}

export function presentState(note: Note, { state }: Reported): ConversationState {
  const own = ownStatus(note);
  if (!own) return state;
  if (own.status === "busy") return "working";
  // A dialog such as /config was opened by someone who is at the desk.
  if (own.status === "waiting") return own.waitingFor === "dialog open" ? state : "waiting";
  // The status lags behind the hook of a prompt that was just sent.
  const hasJustBegun = state === "working" && Number(own.statusUpdatedAt) < note.at;
  return state === "failed" || hasJustBegun ? state : "idle";
}
