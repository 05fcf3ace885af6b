const GRACE_MS = 500;

/**
 * When the machine shuts down, an agent may give up a moment before its worker is told to terminate.
 * Waiting this out before reporting bad news lets the relay call that an interruption, not a failure.
 */
export function waitOutShutdown(): Promise<void> {
  return Bun.sleep(GRACE_MS);
}
