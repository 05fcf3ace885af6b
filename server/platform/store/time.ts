import { log } from "../config/log.ts";

/** Times are stored as milliseconds since 1970, and sent as ISO 8601. */
export function iso(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

/** Timers pause while the host sleeps, so a long wait checks the clock this often. */
const CLOCK_CHECK_MS = 15_000;
const RETRY_MS = 1000;

export type Alarms = ReturnType<typeof createAlarms>;

/** Timers for absolute deadlines. */
export function createAlarms(now: () => number = Date.now) {
  const timers = new Map<string, Timer>();
  let isStopped = false;

  /** Replaces the alarm with this key. `ring` is tried again if it throws, as on a full disk. */
  function set(key: string, at: number, ring: () => void): void {
    if (isStopped) return;
    clear(key);
    const check = (): void => {
      if (now() < at) {
        set(key, at, ring);
        return;
      }
      timers.delete(key);
      try {
        ring();
      } catch (error) {
        log(`The alarm ${key} failed`, error);
        set(key, now() + RETRY_MS, ring);
      }
    };
    timers.set(key, setTimeout(check, Math.max(0, Math.min(at - now(), CLOCK_CHECK_MS))));
  }

  function clear(key: string): void {
    clearTimeout(timers.get(key));
    timers.delete(key);
  }

  return {
    set,
    clear,
    /** For good. Work that ends later may still set one, which would fail on the closed database for ever. */
    clearAll(): void {
      isStopped = true;
      for (const key of timers.keys()) clear(key);
    },
  };
}
