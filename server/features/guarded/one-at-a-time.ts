export type InTurn = <T>(key: string, work: () => Promise<T>) => Promise<T>;

/** Work with the same key runs in the order of its arrival, never together. */
export function oneAtATime(): InTurn {
  const last = new Map<string, Promise<void>>();
  return async (key, work) => {
    const before = last.get(key);
    const { promise, resolve } = Promise.withResolvers<void>();
    last.set(key, promise);
    try {
      await before;
      return await work();
    } finally {
      resolve();
      if (last.get(key) === promise) last.delete(key);
    }
  };
}
