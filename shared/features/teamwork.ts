/** A conversation's wish to hear about others. */
export interface WatchSummary {
  id: string;
  /** The peer's name; left out, it is this relay. */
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
  /** The loop guard holds it until the owner writes. */
  held: boolean;
}
