// Decides whether opening a worktree may run what its files name: the set-up command, git's filters and hook, and the
// addresses of submodules. An agent that wrote those files would otherwise run its own code with no card.
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { ConversationRecord } from "../../core/conversations/conversations.ts";
import type { WorktreeDeps } from "./deps.ts";
import type { SyncGit } from "./sync-git.ts";
import type { WorktreeRow } from "./worktree-table.ts";

type Trust = Pick<WorktreeRow, "is_trusted" | "trusted_until">;

/** `isFork` says that it will get the files of an earlier conversation, and not only a commit's. */
export function trustInNew(
  { conversations, table }: WorktreeDeps,
  git: SyncGit,
  conversation: Conversation,
  { head, isFork }: { head: string; isFork: boolean },
): Trust {
  const { startedByAgent, parentId, guarded, mode } = conversation;
  const runsAnything = mode === "autopilot" && !guarded;
  if (!startedByAgent || runsAnything)
    return { is_trusted: Number(!(guarded && isFork)), trusted_until: null };
  const parent = parentId === undefined ? undefined : conversations.find(parentId);
  const vouchedFor = parent && table.startCommitOf(parent.id);
  return parent && vouchedFor && git.isAncestor(head, vouchedFor)
    ? { is_trusted: 1, trusted_until: Date.parse(parent.createdAt) }
    : { is_trusted: 0, trusted_until: null };
}

/** An agent has worked there, so only the owner's own act counts, and not for what a guarded agent wrote. */
export function trustOnReturn({ conversations: { read } }: WorktreeDeps, users: ConversationRecord[]): Trust {
  const isDoubtful = ({ id }: ConversationRecord): boolean =>
    read.isGuarded(id) || read.waitingMessages(id).some(({ origin }) => origin !== undefined);
  return { is_trusted: Number(users.length > 0 && !users.some(isDoubtful)), trusted_until: null };
}
