/** Lets a layer call those above it without importing them: they `add` a listener, and it calls `run`. */
export function createHook<Args extends unknown[], Result = void>() {
  const listeners: ((...args: Args) => Result)[] = [];
  return {
    add: (listener: (...args: Args) => Result): void => void listeners.push(listener),
    /** Calls each listener in the order of adding. One that throws ends the run, and any transaction around it. */
    run: (...args: Args): Result[] => listeners.map((listener) => listener(...args)),
  };
}
