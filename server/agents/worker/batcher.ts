import type { WorkerEvent } from "../../../shared/agents/worker.ts";

const BATCH_MS = 30;

/**
 * Returns a `send` that joins a burst of changes to one item. The first of a burst goes at once,
 * and whatever is held goes before any other event, so order is kept.
 */
export function batched(send: (event: WorkerEvent) => void): (event: WorkerEvent) => void {
  let held: WorkerEvent | undefined;
  let burst: { key: string; timer: Timer } | undefined;

  function release(): void {
    if (held) send(held);
    held = undefined;
  }

  function endBurst(): void {
    release();
    clearInterval(burst?.timer);
    burst = undefined;
  }

  return (event) => {
    if ("key" in event && event.key === burst?.key) {
      held =
        event.type === "text" && held?.type === "text" ? { ...event, text: held.text + event.text } : event;
      return;
    }
    endBurst();
    send(event);
    if (!("key" in event)) return;
    burst = { key: event.key, timer: setInterval(() => (held ? release() : endBurst()), BATCH_MS) };
  };
}
