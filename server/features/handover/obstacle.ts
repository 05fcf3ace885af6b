import { profileOf } from "../../agents/providers/catalog.ts";
import { ATTACHED, type ConversationRow } from "../../core/conversations/conversation-table.ts";
import type { Parts } from "../../core/conversations/parts.ts";

/** Why a conversation cannot go to a terminal now, with the remedy. */
export function obstacleToLending(
  { providers, turns, cards, transcript }: Parts,
  row: ConversationRow,
): string | undefined {
  const { id, provider } = row;
  if (provider === ATTACHED) return "This agent was started elsewhere. Go on with it there.";
  if (!profileOf(provider).terminal) {
    return `${providers.label(provider)} has no terminal program that Beckon can open. Go on with it here.`;
  }
  if (row.guarded) return "A guarded conversation would lose its guard in a terminal. Go on with it here.";
  if (row.lent) return "It is open in a terminal already. Quit it there, or take it back in the app.";
  if (turns.running(id)) return "Its agent is in the middle of a turn. Wait for that to end, or stop it.";
  if (row.session_id === null) return "Its agent has no history yet. Send it a message first.";
  if (cards.counts(id).blocking > 0) return "It has an open card. Answer that first.";
  if (transcript.runningTasks(id).length > 0) {
    return "A task of its agent is still running, and would be ended. Wait for it, or ask the agent to stop it.";
  }
  return undefined;
}
