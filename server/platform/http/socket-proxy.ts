// What the proxies of WebSockets share.

/** With more than this waiting for one side, the other is paused. */
export const BUFFERED_BYTES = 1024 * 1024;
export const GOING_AWAY = 1001;
const DRAIN_CHECK_MS = 10;

/** Polls, because a client socket has no event for a drained buffer. */
export function pauseUntilDrained(
  browser: Pick<Bun.ServerWebSocket, "pause" | "resume">,
  upstream: WebSocket,
): void {
  browser.pause();
  const timer = setInterval(() => {
    if (upstream.readyState === WebSocket.OPEN && upstream.bufferedAmount > BUFFERED_BYTES) return;
    clearInterval(timer);
    browser.resume();
  }, DRAIN_CHECK_MS);
}

/** Some codes only describe how a socket ended, and may not be sent. */
export function sendable(code: number): number {
  const isReserved = code < 1000 || (code >= 1004 && code <= 1006) || (code >= 1015 && code < 3000);
  return isReserved ? GOING_AWAY : code;
}
