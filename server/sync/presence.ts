/** A page that nobody has touched for this long is not being watched, however visible it is. */
const ATTENTION_MS = 120_000;

export interface Viewer {
  visible: boolean;
  touchedAt: number;
  /** The cursor up to which it has drawn while visible. */
  seen: number;
}

/** Who has Beckon in the foreground. */
export interface Presence {
  /** Until when someone may be counted as watching, given no further sign of life. Zero if nobody is. */
  watchedUntil(): number;
  /** Whether a device that is being watched has drawn the event with this cursor. */
  hasSeen(cursor: number): boolean;
  /** Called whenever either answer may have changed, other than by the passing of time. */
  listen(listener: () => void): void;
}

export interface PresenceBook extends Presence {
  update(key: object, changes: Partial<Viewer>): void;
  remove(key: object): void;
}

export function createPresence(now: () => number = Date.now): PresenceBook {
  const viewers = new Map<object, Viewer>();
  const listeners: (() => void)[] = [];
  const watching = (): Viewer[] =>
    [...viewers.values()].filter(({ visible, touchedAt }) => visible && now() - touchedAt < ATTENTION_MS);

  function notify(): void {
    for (const listener of listeners) listener();
  }

  return {
    watchedUntil: () => Math.max(0, ...watching().map(({ touchedAt }) => touchedAt + ATTENTION_MS)),
    hasSeen: (cursor) => watching().some(({ seen }) => seen >= cursor),
    listen: (listener) => void listeners.push(listener),
    update(key, changes) {
      viewers.set(key, { visible: false, touchedAt: 0, seen: 0, ...viewers.get(key), ...changes });
      notify();
    },
    remove(key) {
      if (viewers.delete(key)) notify();
    },
  };
}
