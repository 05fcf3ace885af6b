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
