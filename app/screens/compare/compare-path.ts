import type { Conversation } from "../../../shared/conversations/conversations.ts";

export function comparePath(group: string): string {
  return `/compare?${new URLSearchParams({ group })}`;
}

/** Only in a worktree of its own are a conversation's changes its alone. */
export function isComparable({ sourceCwd, startedByAgent }: Conversation): boolean {
  return sourceCwd !== undefined && !startedByAgent;
}
