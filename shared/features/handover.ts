import type { Conversation } from "../conversations/conversations.ts";

/** A conversation that an agent keeps on disk, wherever it was started. */
export interface History {
  /** The agent's own id for it. */
  sessionId: string;
  cwd: string;
  title?: string;
  updatedAt?: string;
}

export interface ListedHistory extends History {
  /** Present if it is a conversation here already. */
  conversationId?: string;
}

export interface HandoverApi {
  /** Latest first. With `cwd`, only that folder's; some agents name a repository's only then. */
  "GET /api/providers/:id/histories": { query: { cwd?: string }; answer: { histories: ListedHistory[] } };
  /** Makes a conversation that shows the history and goes on from it, or gives the one that does already. */
  "POST /api/providers/:id/histories": {
    body: { id: string } & Omit<History, "updatedAt">;
    answer: Conversation;
  };
  /** Why it cannot go to a terminal now, if it cannot. */
  "GET /api/conversations/:id/loan": { answer: { obstacle?: string } };
  /** Only on the control socket. Lends it for as long as the process `pid` lives. */
  "POST /api/conversations/:id/loan": { body: { pid: number }; answer: { sessionId: string } };
  /** Only on the control socket. Names the terminal program, which holds the loan too. */
  "PATCH /api/conversations/:id/loan": { body: { pid: number }; answer: { ok: true } };
  /** Ends the terminal program if it still runs, and takes the conversation back with what was said there. */
  "DELETE /api/conversations/:id/loan": { answer: Conversation };
}
