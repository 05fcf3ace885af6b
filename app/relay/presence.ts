// Tells the relay whether anyone is looking, by which it decides when to send a notification.
import type { ClientFrame } from "../../shared/sync/live.ts";

const REPORT_EVERY_MS = 20_000;

export interface Presence {
  report(): void;
  /** Says `seen` once the page has drawn what came up to `cursor`. */
  acknowledge(cursor: number): void;
}

export function trackPresence(send: (frame: ClientFrame) => void): Presence {
  let touchedAt = Date.now();
  let reportedAt = 0;
  let drawing = 0;

  function report(): void {
    reportedAt = Date.now();
    send({ type: "presence", visible: !document.hidden, idleMs: Math.max(0, reportedAt - touchedAt) });
  }

  function touch(): void {
    touchedAt = Date.now();
    if (touchedAt - reportedAt > REPORT_EVERY_MS) report();
  }

  /** A hidden page gets no animation frames, so it acknowledges only when it is shown again. */
  function acknowledge(cursor: number): void {
    cancelAnimationFrame(drawing);
    drawing = requestAnimationFrame(() => {
      if (!document.hidden) send({ type: "seen", cursor });
    });
  }

  for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(type, touch, { passive: true, capture: true });
  }
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) touchedAt = Date.now();
    report();
  });

  return { report, acknowledge };
}
