// The conversations that work in a worktree: the one that it was made for, its forks, and any other started in there.
import type { ConversationRecord } from "../../core/conversations/conversations.ts";
import type { WorktreeDeps } from "./deps.ts";
import type { WorktreeRow } from "./worktree-table.ts";

/** An agent that has entered a worktree of its own counts too, since it is started in the one that it came from. */
export function usersOf({ conversations }: WorktreeDeps, row: WorktreeRow): ConversationRecord[] {
  return conversations.read.recordsUnder(row.path);
}

/** Those that are not archived, or that a terminal still has. */
export function activeUsersOf(deps: WorktreeDeps, row: WorktreeRow): ConversationRecord[] {
  return usersOf(deps, row).filter(({ id, archived }) => !archived || deps.conversations.get(id).lent);
}

export function worktreeOf(
  { conversations, table }: WorktreeDeps,
  conversationId: string,
): WorktreeRow | undefined {
  const [record] = conversations.read.records({ id: conversationId });
  return record && table.holding(record.movedFrom ?? record.cwd);
}
