/** A page that nobody has touched for this long is not being watched, however visible it is. */
const ATTENTION_MS = 120_000;

interface Viewer {
  visible: boolean;
  touchedAt: number;
  /** The cursor up to which it has drawn while visible. */
  seen: number;
}

/** Who has Beckon in the foreground. */
export type Presence = ReturnType<typeof createPresence>;

export function createPresence(now: () => number = Date.now) {
  const viewers = new Map<object, Viewer>();
  const listeners: (() => void)[] = [];
  // A new relay gives those who watched the old one a moment to come back.
  let lastWatched = now();

  const visible = (): Viewer[] => [...viewers.values()].filter((viewer) => viewer.visible);
  /** Until when someone counts as watching, given no further sign of life. If nobody does, when the last one left. */
  const watchedUntil = (): number =>
    Math.max(lastWatched, ...visible().map(({ touchedAt }) => touchedAt + ATTENTION_MS));

  return {
    watchedUntil,
    /** Whether a device that is being watched has drawn the event with this cursor. */
    hasSeen: (cursor: number): boolean =>
      visible().some(({ touchedAt, seen }) => seen >= cursor && now() - touchedAt < ATTENTION_MS),
    /** Called whenever either answer may have changed, other than by the passing of time. */
    listen: (listener: () => void): void => void listeners.push(listener),
    /** With no changes, the viewer has gone. */
    update(key: object, changes?: Partial<Viewer>): void {
      lastWatched = Math.min(now(), watchedUntil());
      if (changes)
        viewers.set(key, { visible: false, touchedAt: 0, seen: 0, ...viewers.get(key), ...changes });
      else viewers.delete(key);
      for (const listener of listeners) listener();
    },
  };
}
