/** A conversation's subscription to the events of other conversations. */
export interface WatchSummary {
  id: string;
  /** The peer's name. Left out for this relay. */
  relay?: string;
  /** Their titles, or "all". */
  sessions: string[] | "all";
  events: string[];
  heldCount: number;
  linkLost: boolean;
}

export interface ScheduleSummary {
  id: string;
  title?: string;
  text: string;
  conversationId: string;
  conversationTitle: string;
  nextAt: string;
  everyMinutes?: number;
  /** It does not fire for now, because of the loop guard or because agent sessions are off. */
  held: boolean;
}
