import type { WorkerEvent } from "../../../shared/agents/worker.ts";

const BATCH_MS = 30;

/**
 * Returns a `send` that merges rapid changes to one item. The first change is sent at once. Held changes are
 * sent before any other event, so the order is kept.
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
