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
