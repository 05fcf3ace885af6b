import type { Batch, EventLog } from "./event-log.ts";

/** Resolves when a committed batch satisfies `isAwaited`, when `signal` aborts, or after `timeoutMs`. */
export function nextBatch(
  events: EventLog,
  isAwaited: (batch: Batch) => boolean,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      stopListening();
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const stopListening = events.listen((batch) => isAwaited(batch) && end());
    const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs);
    signal.addEventListener("abort", end);
  });
}
