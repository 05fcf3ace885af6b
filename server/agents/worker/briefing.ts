// What the agent of a forked or undone conversation is told before its first message.
import type { Inheritance } from "../../../shared/agents/worker.ts";
import { newFolderMessage } from "./model-messages.ts";

export interface Briefing {
  parts: string[];
  /** For the owner, when the model is told. */
  notice?: string;
}

/** Undefined if there is nothing to tell. `isFork` says that the agent has forked its own history. */
export function briefingFor(
  { fork, account }: Inheritance,
  { label, cwd, isFork }: { label: string; cwd: string; isFork?: boolean },
): Briefing | undefined {
  if (!fork || !isFork) {
    const notice = `${label} starts afresh, with a shortened account of the transcript above.`;
    return account ? { parts: [account], notice } : undefined;
  }
  const parts = [fork.unseen, fork.cwd === cwd ? "" : newFolderMessage(fork.cwd, cwd)].filter(Boolean);
  return parts.length > 0 ? { parts } : undefined;
}
