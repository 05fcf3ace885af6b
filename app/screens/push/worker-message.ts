/** What a page tells the service worker: to take down these cards' notifications, or all but theirs. */
export interface WorkerMessage {
  type: "close" | "keep";
  cardIds: string[];
}
