import { createHook } from "../../platform/hook.ts";

/** A page that nobody has touched for this long is not being watched, however visible it is. */
const ATTENTION_MS = 120_000;

interface Viewer {
  visible: boolean;
  touchedAt: number;
  /** The cursor of the last event that the page displayed while it was visible. */
  seen: number;
}

/** Who has Beckon in the foreground. */
export type Presence = ReturnType<typeof createPresence>;

export function createPresence(now: () => number = Date.now) {
  const viewers = new Map<object, Viewer>();
  const listeners: (() => void)[] = [];
  // Starts at the present time, so that after a restart pages have a moment to reconnect before a push is
  // sent.
  let lastWatched = now();

  const visible = (): Viewer[] => [...viewers.values()].filter((viewer) => viewer.visible);
  /**
   * The time until which someone counts as watching if no page is touched again. If nobody is watching, the
   * time at which the last viewer left.
   */
  const watchedUntil = (): number =>
    Math.max(lastWatched, ...visible().map(({ touchedAt }) => touchedAt + ATTENTION_MS));

  return {
    watchedUntil,
    /** A page in the foreground has said which time zone its device is in. */
    onTimeZone: createHook<[name: string]>(),
    /** Whether a device that is being watched has drawn the event with this cursor. */
    hasSeen: (cursor: number): boolean =>
      visible().some(({ touchedAt, seen }) => seen >= cursor && now() - touchedAt < ATTENTION_MS),
    /** Calls `listener` whenever a viewer changes. It is not called when a viewer only times out. */
    listen: (listener: () => void): void => void listeners.push(listener),
    /** Updates a viewer, or removes it if `changes` is left out. */
    update(key: object, changes?: Partial<Viewer>): void {
      lastWatched = Math.min(now(), watchedUntil());
      if (changes)
        viewers.set(key, { visible: false, touchedAt: 0, seen: 0, ...viewers.get(key), ...changes });
      else viewers.delete(key);
      for (const listener of listeners) listener();
    },
  };
}
