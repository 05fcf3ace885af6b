import { logged } from "../config/log.ts";
import type { EventLog } from "./event-log.ts";
import type { Store } from "./store.ts";

const QUIET_MS = 5000;

/**
 * Gives memory back whenever nothing has happened for a while. An idle relay allocates nothing, so its garbage would
 * otherwise never be collected. Compiled code and statements go too, and take some milliseconds to make again, so this
 * waits while `isAnswerDue`. Returns the function that stops it.
 */
export function releaseMemoryWhenQuiet(
  store: Store,
  events: EventLog,
  isAnswerDue: () => boolean,
): () => void {
  const release = logged("giving memory back", () => {
    if (isAnswerDue()) return;
    store.releaseMemory();
    Bun.shrink();
    Bun.gc(true);
  });
  const timer = setTimeout(release, QUIET_MS).unref();
  const stopListening = events.listen(() => timer.refresh());
  return () => {
    stopListening();
    clearTimeout(timer);
  };
}
